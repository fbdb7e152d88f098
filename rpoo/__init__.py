"""Test generation from object-oriented Petri nets."""
