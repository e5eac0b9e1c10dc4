"""Losses: one number for each replicate, whose mean is a row of the risk table."""

from covstab.component import ByKind
from covstab.measures.losses import matrices, new_rows, structure

AnyLoss = ByKind[
    matrices.Divergence
    | matrices.Norm
    | matrices.TopEigenvalueError
    | structure.Structure
    | new_rows.LogLikelihood
    | new_rows.PortfolioRisk
    | new_rows.Turnover
]
