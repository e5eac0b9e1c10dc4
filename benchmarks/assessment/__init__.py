"""How often an assessment is right, and how long it takes."""
