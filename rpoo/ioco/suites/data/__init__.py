"""Test data: the criteria that look at the values in a model's guards and places."""
