"""Answers the diagnosis's questions from a cache or from the package index. See docs/wheels.md."""
