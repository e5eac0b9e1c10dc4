"""What each figure shows, and how it is drawn. Only `canvas` and the `draw_` modules import matplotlib."""
