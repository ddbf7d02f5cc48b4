"""Completion and highlighting, shared by the shell and the language server."""
