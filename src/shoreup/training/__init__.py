"""The loop on a user's own items: in memory, or replayed from what a project has stored."""

from shoreup.training.learner import Learner

__all__ = ["Learner"]
