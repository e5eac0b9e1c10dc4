"""An estimator that mostly sleeps, so that hosts on one machine do not take each other's cores."""

import time

import numpy as np

SECONDS = 0.25


def paced(rows, center=True):
    time.sleep(SECONDS)
    return np.cov(rows[:100], rowvar=False)


def install(folder):
    """Make it the entry point `paced` for whatever has `folder` on its path."""
    package = folder / "paced-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: paced\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[covstab.estimators]\npaced = {__name__}:paced\n")
