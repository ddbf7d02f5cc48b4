"""Stage three: a typed query to a plan of searches that the engine gets right."""
