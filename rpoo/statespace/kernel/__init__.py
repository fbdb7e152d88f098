"""Private: the compiled half of the explorer. It knows bags and decision trees, and nothing of RPOO."""
