"""The `laurus-dsl` command."""
