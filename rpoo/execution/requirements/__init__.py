"""Private: which requirements a run has tested, and the titles of cases."""
