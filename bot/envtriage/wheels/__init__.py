"""Reads what one release's source defines. It parses, and runs nothing. See docs/wheels.md.

The atlas's builder and `envtriage.index` both use it. The diagnosis uses only `questions`.
"""
