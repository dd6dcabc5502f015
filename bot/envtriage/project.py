"""The project's version and address."""

__version__ = "1.0.0"

# Where links point unless the Action knows the repository that it was fetched from.
REPOSITORY = "envtriage/envtriage"
