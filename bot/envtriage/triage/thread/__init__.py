"""An issue and its comments, and which of their texts are read."""
