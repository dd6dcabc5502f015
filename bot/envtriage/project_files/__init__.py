"""Reads what a project's own files say that it needs. Nothing in them is run."""

from envtriage.project_files.folder import read_folder
from envtriage.project_files.limits import LARGEST_FILE
from envtriage.project_files.reader import read_project

__all__ = ["LARGEST_FILE", "read_folder", "read_project"]
