"""Readers and built-in data sets."""

from rbmjax.data.clusters import Clusters, clusters
from rbmjax.data.load import BUILT_IN, Dataset, DataSource, load_data

__all__ = ["BUILT_IN", "Clusters", "DataSource", "Dataset", "clusters", "load_data"]
