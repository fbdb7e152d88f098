"""Private: checks a specification's properties on its state space."""
