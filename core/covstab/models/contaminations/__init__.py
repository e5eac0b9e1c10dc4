"""Ways to spoil a model. Each is coupled with the clean rows, and a higher level adds to a lower one."""

from covstab.component import ByKind
from covstab.models.contaminations.base import Contamination, Coupling
from covstab.models.contaminations.cells import OutlierCells
from covstab.models.contaminations.mixture import Mixture
from covstab.models.contaminations.prices import BadPrices
from covstab.models.contaminations.rows import CarelessRows, HeavyTails, OutlierRows
from covstab.models.contaminations.shifts import Noise, Shift

__all__ = ["AnyContamination", "Contamination", "Coupling"]

AnyContamination = ByKind[
    Shift | Noise | OutlierCells | OutlierRows | HeavyTails | Mixture | BadPrices | CarelessRows
]
