"""What is fitted. A new estimator is one class, and one line in this union."""

from covstab.component import ByKind
from covstab.estimators import closed_form, graphical, spectral

AnyEstimator = ByKind[
    closed_form.SampleCovariance
    | closed_form.DiagonalCovariance
    | closed_form.Bayes
    | closed_form.Shrinkage
    | closed_form.EqualWeight
    | spectral.NonlinearShrinkage
    | spectral.Factor
    | graphical.Glasso
    | graphical.Mtp2
    | graphical.ThresholdedMtp2
]
