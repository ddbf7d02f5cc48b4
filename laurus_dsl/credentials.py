"""How to log in to a cluster, and how to keep a login out of what is shown or saved."""

import os
import re
from typing import Self

from msgspec import Struct

# Up to the last `@`, because people do not escape the ones in their passwords. A web address in a
# query, such as `https://example.org/@alma`, has no login.
_LOGIN_IN_URL = re.compile(r"(?<=://)(?:[^\s/@:]{0,256}+:(?!\d+/)\S{0,1024}|[^\s/]{0,8192})@")


class Credentials(Struct, frozen=True, kw_only=True):
    """A user and a password, or else a bearer token."""

    user: str | None = None
    password: str | None = None
    token: str | None = None
    #: A PEM file of the authorities to trust, in the place of the system's.
    ca_file: str | os.PathLike[str] | None = None

    def __repr__(self) -> str:
        return f"Credentials(user={self.user!r}, ca_file={self.ca_file!r})"

    def __rich_repr__(self) -> list[tuple[str, object]]:
        return [("user", self.user), ("ca_file", self.ca_file)]

    @classmethod
    def from_environment(cls, prefix: str = "LAURUS_CLUSTER") -> Self:
        names = ("user", "password", "token", "ca_file")
        return cls(**{name: os.getenv(f"{prefix}_{name.upper()}") or None for name in names})

    def without_login(self) -> Self:
        """For an address that someone other than the user chose."""
        return type(self)(ca_file=self.ca_file)


def without_logins(text: str) -> str:
    """`text` without the `user:password@` of any URL in it."""
    return _LOGIN_IN_URL.sub("", text)
