"""The `laurus-shell` REPL."""
