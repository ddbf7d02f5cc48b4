"""Likely mistakes: clauses that are valid, and probably not read as their author meant."""
