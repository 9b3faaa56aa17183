"""Where the mass lies: the components and clusters of data, and the modes of a model."""

from rbmjax.modes.clusters import Cells, Clusters, find_clusters
from rbmjax.modes.components import Components, find_components

__all__ = ["Cells", "Clusters", "Components", "find_clusters", "find_components"]
