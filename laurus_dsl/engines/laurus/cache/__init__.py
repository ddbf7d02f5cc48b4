"""Columns and words of a directory's documents, since the engine is slow to list many hits."""
