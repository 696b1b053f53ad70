"""The table of cases for test_passes.py. Importing a family registers its cases."""

from passes import folding, fusion, layout, patterns, resolving, simplifying
from passes.case import CASES

__all__ = ["CASES", "folding", "fusion", "layout", "patterns", "resolving", "simplifying"]
