"""Pasted text as clean lines, and what each line is."""
