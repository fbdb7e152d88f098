"""Private: the one statement of what a model means."""
