"""Domain-adversarial training (Ganin et al., 2016), on frozen embeddings or end to end. Only training imports torch."""

from shoreup.dann.run import Adapted, adapt
from shoreup.dann.settings import DEFAULT_BACKBONE, Settings

__all__ = ["DEFAULT_BACKBONE", "Adapted", "Settings", "adapt"]
