"""The ways to reach a system: as a process, at a TCP address, or through a Python class."""
