"""Work on chunks of the data: in this process, or on a Dask cluster inside `with connect(address):`."""

from shoreup.cluster.connection import connect, connected, spread
from shoreup.cluster.files import FilePool, map_items

__all__ = ["FilePool", "connect", "connected", "map_items", "spread"]
