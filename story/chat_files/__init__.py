"""Chats as JSON Lines: SillyTavern's, and our own with provenance."""
