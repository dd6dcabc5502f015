"""What the bot would have done with past issues. Only reads."""
