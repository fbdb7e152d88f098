"""Metamorphic relations: a source run, a changed follow-up, and a comparison of their outputs."""
