"""One round of asking and learning, on arrays alone: the only loop, shared by the product and the benchmark."""

from shoreup.learner.diagnosis import Diagnosis
from shoreup.learner.foundation import Foundation
from shoreup.learner.learner import Learner
from shoreup.learner.selection import Batch

__all__ = ["Batch", "Diagnosis", "Foundation", "Learner"]
