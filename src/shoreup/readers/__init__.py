"""Files as people save them, turned into items: ids, content, and perhaps labels and groups."""

from shoreup.readers.attached import Predictions, read_features, read_predictions
from shoreup.readers.decoding import text_encoding
from shoreup.readers.embeddings import Shards
from shoreup.readers.images import open_image
from shoreup.readers.items import Columns, Items, RowNumbers, require_columns
from shoreup.readers.reading import read_items
from shoreup.readers.tables import Table, read_table

__all__ = [
    "Columns",
    "Items",
    "Predictions",
    "RowNumbers",
    "Shards",
    "Table",
    "open_image",
    "read_features",
    "read_items",
    "read_predictions",
    "read_table",
    "require_columns",
    "text_encoding",
]
