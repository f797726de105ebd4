"""The user's own embeddings, as they are."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import issparse

from shoreup.encoders.base import Encoder
from shoreup.errors import ShoreupError
from shoreup.readers import Items


@dataclass(frozen=True)
class GivenEmbeddings(Encoder):
    type = "embeddings"
    takes = "embeddings"

    width: int

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        if items.content.shape[1] != self.width:
            raise ShoreupError(
                f"{items.path} has {items.content.shape[1]} columns, and the other embeddings have {self.width}. "
                "Embed all the data with the same network."
            )
        if issparse(items.content):
            return items.content, {}
        vectors = np.asarray(items.content[:])
        return (vectors if vectors.dtype.kind == "f" and vectors.dtype.isnative else vectors.astype(np.float32)), {}
