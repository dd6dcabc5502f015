"""Turns findings, settings and a thread into labels and a comment. Pure: it reads and writes nothing."""
