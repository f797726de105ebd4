"""The learner's loop with a simulated annotator: tasks, methods, runs, and the paper's tables and figures."""

from shoreup.bench.datasets import Task, dataset_tasks
from shoreup.bench.features import FeatureRecipe
from shoreup.bench.runner import Plan, run_units
from shoreup.bench.simulation import simulate
from shoreup.bench.units import Unit, run_unit

__all__ = ["FeatureRecipe", "Plan", "Task", "Unit", "dataset_tasks", "run_unit", "run_units", "simulate"]
