"""Private: transition systems and the compiled explorer."""
