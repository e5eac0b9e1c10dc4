"""The kinds that a spec takes: those of each layer, and those that are built on higher layers."""

from covstab import estimators
from covstab.measures import losses
from covstab.measures.fitted import Fitted
from covstab.measures.trusted import TrustedEdges
from covstab.measures.worst.rows import WorstRows
from covstab.models import contaminations, kinds
from covstab.plugins.base import WithPlugins
from covstab.plugins.contaminations import PluginContamination
from covstab.plugins.estimators import PluginEstimator
from covstab.plugins.losses import PluginLoss
from covstab.plugins.models import PluginModel

AnyModel = WithPlugins[kinds.AnyModel | Fitted | PluginModel]
AnyContamination = WithPlugins[contaminations.AnyContamination | WorstRows | PluginContamination]
AnyEstimator = WithPlugins[estimators.AnyEstimator | TrustedEdges | PluginEstimator]
AnyLoss = WithPlugins[losses.AnyLoss | PluginLoss]
