"""Stage three: a typed query to a list of steps. Knows no engine."""
