"""Private: purposes and test graphs."""
