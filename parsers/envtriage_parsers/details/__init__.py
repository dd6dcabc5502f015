"""What the parts of an error line, and the lines around it, tell. Rules get these as values, and read no text."""
