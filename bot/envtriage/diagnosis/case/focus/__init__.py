"""Settles what an issue is about. Only the judge reads it."""
