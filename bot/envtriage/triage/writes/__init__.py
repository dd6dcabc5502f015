"""What to write to an issue, so that it shows a verdict."""
