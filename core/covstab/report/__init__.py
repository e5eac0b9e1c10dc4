"""Findings, figures and the HTML page of a result. Start at `contents`. Only drawing imports matplotlib."""
