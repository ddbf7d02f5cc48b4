"""Standard output for the commands that speak a protocol on it."""

import os
from typing import BinaryIO


def claim_standard_output() -> BinaryIO:
    """Keep standard output for the protocol. Whatever else is printed goes to standard error."""
    wire = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return wire
