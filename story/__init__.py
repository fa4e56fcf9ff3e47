"""What happened and who knows it: the transcript tree, views, memory, lore and the database."""
