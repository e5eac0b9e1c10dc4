"""What the clean rows are drawn from. A new model is one class, and one line in this union."""

from covstab.component import ByKind
from covstab.models import families, files

AnyModel = ByKind[
    families.Normal
    | families.StudentT
    | families.Uniform
    | families.LogNormal
    | files.Bootstrap
    | files.Holdout
    | files.Folds
    | files.WalkForward
]
