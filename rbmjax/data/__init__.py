"""Readers and built-in data sets."""

from rbmjax.data.alphabets import ALPHABETS, decode
from rbmjax.data.clusters import Clusters, clusters
from rbmjax.data.dataset import Dataset
from rbmjax.data.formats import register_format
from rbmjax.data.formats.format import DataFile, Format, Matrix
from rbmjax.data.load import DataSource, load_data
from rbmjax.data.sites import Sites
from rbmjax.data.sources import BUILT_IN

__all__ = [
    "ALPHABETS",
    "BUILT_IN",
    "Clusters",
    "DataFile",
    "DataSource",
    "Dataset",
    "Format",
    "Matrix",
    "Sites",
    "clusters",
    "decode",
    "load_data",
    "register_format",
]
