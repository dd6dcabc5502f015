"""What programs print when they fail: known error lines, tracebacks, and what their parts tell."""
