"""Private: stepping through a model, and scenarios."""
