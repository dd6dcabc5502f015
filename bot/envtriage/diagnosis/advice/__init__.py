"""The goals that rules name, and the ways to them. All advice is worded here. See docs/fixes.md.

A goal (goals/) yields plans, with releases from solving/. The planner checks them,
and commands/ writes the first good one.
"""
