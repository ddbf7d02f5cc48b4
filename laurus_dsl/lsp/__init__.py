"""The language server: the linter, the formatter and completion, for editors."""
