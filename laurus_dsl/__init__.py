"""A compiler for the laurus query language, and a client that runs what it compiles."""
