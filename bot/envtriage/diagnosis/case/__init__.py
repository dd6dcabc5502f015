"""What a rule is given: one machine as typed views, the signs that still count, and what the issue is about."""
