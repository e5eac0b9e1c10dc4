"""Users' own estimators, models, contaminations and losses: given in Python, or installed as entry points."""
