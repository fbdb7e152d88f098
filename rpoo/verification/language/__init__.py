"""Private: reads and checks properties. Nothing here loads numba."""
