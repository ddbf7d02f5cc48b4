"""What an index holds: field types, analyzers and document values."""
