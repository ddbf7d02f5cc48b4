"""The linter's `--target raw`: queries that go to laurus without being compiled."""
