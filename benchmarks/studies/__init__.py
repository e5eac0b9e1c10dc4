"""Whole studies against the scripts that a competent user would write."""
