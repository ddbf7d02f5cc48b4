"""Reading users' data files into an index."""
