"""Private: running tests against real systems."""
