"""Finds the releases that meet a wish without breaking what else is installed."""
