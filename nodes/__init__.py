"""The four minds of a character, and the prompts they are given."""
