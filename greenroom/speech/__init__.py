"""Reading a chat aloud: which words are said, and in whose voice."""
