"""Stage two: a syntax tree and a schema to a typed query. Knows no engine's spelling."""
