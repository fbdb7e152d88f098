"""Answers that need no whole state space: deep runs, and searches that leave out orders of events."""
