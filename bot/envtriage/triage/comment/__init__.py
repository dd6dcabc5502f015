"""Writes the bot's comment."""
