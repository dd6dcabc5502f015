"""What is true of every machine: the sourced tables, GPUs, vendors and releases."""
