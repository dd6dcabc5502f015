"""The goals that rules name. Each yields its plans, the best first, and words them."""
