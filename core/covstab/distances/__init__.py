"""Transport distances between samples, and the parts from which a study builds its own."""

from covstab.distances.assignment import Matching, assign
from covstab.distances.euclidean import euclidean_costs
from covstab.distances.geodesic import fortet_mourier_costs
from covstab.distances.metrics import fortet_mourier, wasserstein

__all__ = ["Matching", "assign", "euclidean_costs", "fortet_mourier", "fortet_mourier_costs", "wasserstein"]
