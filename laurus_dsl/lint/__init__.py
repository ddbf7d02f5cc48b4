"""The linter and the formatter for query files."""
