"""Private: reading and checking models."""
