"""A `laurus serve`, over gRPC."""

import os

# Or gRPC logs each failed handshake to the terminal, beside our own message.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
