"""A model with its encoders: save it, load it, predict with it. Nothing here imports what only training needs."""

from shoreup.serving.export import Export, Predicted

__all__ = ["Export", "Predicted"]
