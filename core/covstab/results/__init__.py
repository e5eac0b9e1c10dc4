"""What a study found: its tables, the archive that holds them, and what is derived from them."""
