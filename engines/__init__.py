"""Model servers. Every vendor quirk stays here."""
