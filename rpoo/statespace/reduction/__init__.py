"""Minimal transition systems, by strong and by branching bisimulation."""
