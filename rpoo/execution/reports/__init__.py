"""Private: what a run found, for a terminal, a script, a CI server and a browser."""
