"""Turns a plan into commands, for the installer that owns the environment and the shell that is used."""
