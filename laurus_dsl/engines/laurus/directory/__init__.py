"""The engine in this process, through its wheel."""
