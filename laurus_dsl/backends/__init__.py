"""The engine's operations, in process or over gRPC."""
