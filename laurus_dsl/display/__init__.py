"""Hits, schemas and diagnostics as people and other programs read them."""
