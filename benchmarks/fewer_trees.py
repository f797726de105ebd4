"""The authors' settings with a tenth of their trees, for paper.py."""

from shoreup.strategies.paper_code import PaperCode

rule = PaperCode(trees=100)
