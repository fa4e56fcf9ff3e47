"""Files from and for other programs: cards, lorebooks, and scenes to share."""
