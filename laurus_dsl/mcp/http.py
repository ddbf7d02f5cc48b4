"""Streamable HTTP, through the SDK: on loopback, or else behind a token."""

import re
import socket
import sys
from contextlib import AbstractContextManager, nullcontext
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

import uvicorn
from mcp.server import Server
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UsageError
from laurus_dsl.mcp.malformed import LARGEST_MESSAGE

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_TOKEN = re.compile(r"[!-~]{16,}")
_MAKE_A_TOKEN = (
    "Set LAURUS_MCP_TOKEN to a secret of at least 16 ASCII characters without spaces, such as "
    "the output of `openssl rand -hex 32`."
)


def listen(where: str, token: str | None) -> socket.socket:
    """A listening socket for `PORT` or `HOST:PORT`. Without a token, only on loopback."""
    if token is not None and not _TOKEN.fullmatch(token):
        raise UsageError(f"The token is too short, or cannot be sent in a header. {_MAKE_A_TOKEN}")
    try:
        parts = urlsplit(f"//{where}" if ":" in where else f"//:{where}")
        if parts.port is None:
            raise ValueError
        (family, *_, address), *_ = socket.getaddrinfo(
            parts.hostname or "127.0.0.1", parts.port, type=socket.SOCK_STREAM
        )
        if token is not None or ip_address(address[0]).is_loopback:
            return socket.create_server(address, family=family)
    except ValueError:
        raise UsageError(f"--http takes PORT or HOST:PORT, not {quoted(where)}.") from None
    except OSError as error:
        raise UsageError(f"Cannot listen on {quoted(where)}: {error.strerror}.") from None
    raise UsageError(f"Other machines could reach {quoted(where)}. {_MAKE_A_TOKEN}")


async def serve(server: Server, *, listener: socket.socket, token: str | None) -> None:
    address, port, *_ = listener.getsockname()
    host = f"[{address}]" if ":" in address else address
    url = f"http://{host}:{port}"
    names = [name + ports for name in (*_LOOPBACK_NAMES, host) for ports in ("", ":*")]
    app = server.streamable_http_app(
        max_request_body_size=LARGEST_MESSAGE,
        transport_security=TransportSecuritySettings(
            allowed_hosts=names,
            allowed_origins=[f"http://{name}" for name in names],
            # The check of the host stops DNS rebinding. So does a token, under any name or proxy.
            validate_host=token is None,
        ),
        # The SDK checks tokens only if it has these settings. With no resource, it publishes none.
        auth=AuthSettings.model_validate({"issuer_url": url, "resource_server_url": None}),
        token_verifier=None if token is None else _SharedSecret(token),
    )
    print(f"Serving MCP at {url}/mcp", file=sys.stderr, flush=True)
    await _WebServer(uvicorn.Config(app, log_level="warning", ws="none")).serve([listener])


class _SharedSecret:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()

    async def verify_token(self, token: str) -> AccessToken | None:
        if not compare_digest(token.encode(), self._secret):
            return None
        return AccessToken(token=token, client_id="laurus-dsl", scopes=[])


class _WebServer(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Signals are left to `run_until_stopped`: uvicorn would wait for every open stream."""
        return nullcontext()
