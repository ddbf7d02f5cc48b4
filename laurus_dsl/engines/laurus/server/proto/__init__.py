"""The laurus.v1 wire format."""
