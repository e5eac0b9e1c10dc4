"""The graphical lasso and the MTP2 estimator. Every fit is checked before it is returned."""

from covstab.solvers.ebic import ebic_stack
from covstab.solvers.fits import Fit, Fits
from covstab.solvers.single import glasso, glasso_path, mtp2
from covstab.solvers.stack import solve_stack

__all__ = ["Fit", "Fits", "ebic_stack", "glasso", "glasso_path", "mtp2", "solve_stack"]
