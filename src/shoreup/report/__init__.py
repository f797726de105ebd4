"""The report: its facts, and their forms as a page, as JSON and as tables."""

from shoreup.report.facts import Finding, Measurement
from shoreup.report.report import Report

__all__ = ["Finding", "Measurement", "Report"]
