"""Stage one: text to a syntax tree. Knows nothing of schemas."""
