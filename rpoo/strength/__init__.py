"""How strong a suite is, and what makes it stronger."""
