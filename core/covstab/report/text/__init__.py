"""Sentences and tables. Each module words one subject."""
