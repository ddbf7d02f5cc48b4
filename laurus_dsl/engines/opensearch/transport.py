"""JSON over HTTP to one cluster: logging in, time limits, and errors in users' words."""

import os
import ssl
from base64 import b64encode
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import msgspec
import urllib3
from urllib3 import exceptions

from laurus_dsl import deadline
from laurus_dsl.credentials import Credentials
from laurus_dsl.engines.opensearch.address import Address
from laurus_dsl.errors import EngineError, LaurusError, NoIndexError, UnavailableError, UsageError

type Json = dict[str, Any]

_CONNECT_SECONDS = 3.0
_KEPT_CONNECTIONS = 32
_LONGEST_REASON = 300
_HOW_TO_LOG_IN = "Set LAURUS_CLUSTER_USER and LAURUS_CLUSTER_PASSWORD, or LAURUS_CLUSTER_TOKEN."


class Refused(EngineError):
    """The cluster answered with an error status. `kind` is its name for the cause."""

    def __init__(self, message: str, status: int = 0, kind: str = "") -> None:
        super().__init__(message)
        self.status, self.kind = status, kind


class Transport:
    """It never follows a redirect, so a login goes to one address only."""

    def __init__(self, address: Address, timeout: float, credentials: Credentials) -> None:
        self.address, self.timeout = address, timeout
        self._headers = {"Content-Type": "application/json"}
        self._secrets: list[str] = []
        if login := _authorization(address, credentials):
            self._headers["Authorization"] = login
            self._secrets += filter(None, (login.partition(" ")[2], credentials.password))
        context = _tls_context(credentials) if address.is_secure else None
        self._pool = _pool(address, context)
        # Clean-up can start in the middle of any other call, when an iterator is collected.
        self._cleanup_pool = _pool(address, context)
        self._is_closed = False

    def call(
        self, method: str, path: str, body: Json | bytes | None = None, timeout: float | None = None
    ) -> Any:
        deadline.check()
        # A little past the time limit, so that it has been reached when the call gives up.
        seconds = timeout or deadline.remaining(self.timeout) + 0.01
        try:
            return self._send(self._pool, method, path, body, seconds)
        except UnavailableError:
            deadline.check()
            raise

    def clean_up(self, path: str, body: Json) -> None:
        """Delete something that the cluster would also let expire."""
        with suppress(LaurusError):
            self._send(self._cleanup_pool, "DELETE", path, body, _CONNECT_SECONDS)

    def close(self) -> None:
        self._is_closed = True
        self._pool.close()
        self._cleanup_pool.close()

    def cause_of(self, error: Any) -> tuple[str, str]:
        """The innermost cause in an error object: its type, and its reason made fit to show."""
        if not isinstance(error, dict):
            error = {"reason": error}
        if shards := error.get("failed_shards"):
            error = shards[0].get("reason") or error
        while isinstance(inner := error.get("caused_by"), dict) and inner.get("reason"):
            error = inner
        reason = str(error.get("reason") or error.get("type") or "no reason was given")
        for secret in self._secrets:
            reason = reason.replace(secret, "…")
        return str(error.get("type")), " ".join(reason.split())[:_LONGEST_REASON].rstrip(".")

    def _send(
        self,
        pool: urllib3.HTTPConnectionPool,
        method: str,
        path: str,
        body: Json | bytes | None,
        timeout: float,
    ) -> Any:
        try:
            reply = pool.urlopen(
                method,
                self.address.prefix + path,
                msgspec.json.encode(body) if isinstance(body, dict) else body,
                self._headers,
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=urllib3.Timeout(connect=min(timeout, _CONNECT_SECONDS), read=timeout),
            )
        except exceptions.HTTPError as error:
            if self._is_closed:
                raise UsageError("This connection is closed.") from None
            cause = _network_cause(error, timeout)
            raise UnavailableError(f"Cannot reach {self.address}: {cause}.") from None
        try:
            answer = msgspec.json.decode(reply.data)
        except ValueError, RecursionError:
            answer = None
        if reply.status in (200, 201) and isinstance(answer, dict):
            return answer
        raise self._refusal(reply.status, answer)

    def _refusal(self, status: int, answer: Any) -> LaurusError:
        where = self.address
        if 300 <= status < 400:
            return UnavailableError(f"{where} redirects elsewhere. Connect to the final address.")
        if status == 401:
            refused = "refused the login" if self._secrets else "needs a login"
            return UnavailableError(f"{where} {refused}. {_HOW_TO_LOG_IN}")
        if not (isinstance(answer, dict) and "error" in answer):
            fault = "does not allow this" if status == 403 else "did not answer as OpenSearch does"
            return UnavailableError(f"{where} {fault} (HTTP {status}).")
        kind, reason = self.cause_of(answer["error"])
        if kind == "index_not_found_exception":
            return NoIndexError(f"There is no index at {where}.")
        return Refused(f"OpenSearch failed the request: {reason}.", status, kind)


def _pool(address: Address, context: ssl.SSLContext | None) -> urllib3.HTTPConnectionPool:
    host, port = address.host, address.port
    if context is None:
        return urllib3.HTTPConnectionPool(host, port, maxsize=_KEPT_CONNECTIONS)
    return urllib3.HTTPSConnectionPool(host, port, maxsize=_KEPT_CONNECTIONS, ssl_context=context)


def _tls_context(credentials: Credentials) -> ssl.SSLContext:
    path = credentials.ca_file and os.path.expanduser(credentials.ca_file)
    try:
        return ssl.create_default_context(cafile=path)
    except OSError as error:
        reason = "it is not in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"Cannot read the certificate authority {path}: {reason}.") from None


def _authorization(address: Address, credentials: Credentials) -> str | None:
    user, password, token = credentials.user, credentials.password, credentials.token
    if not (user or password or token):
        return None
    if not (address.is_secure or _is_loopback(address.host)):
        raise UsageError(
            f"A login would travel to {address} unencrypted. "
            "Use opensearch+https, or connect without the login."
        )
    if token and not (user or password):
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            raise UsageError("The token has characters that no token can have.")
        return f"Bearer {token}"
    if token or not (user and password):
        raise UsageError(f"A login is a user with a password, or a token alone. {_HOW_TO_LOG_IN}")
    return "Basic " + b64encode(os.fsencode(f"{user}:{password}")).decode()


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _network_cause(error: exceptions.HTTPError, timeout: float) -> str:
    match error:
        case exceptions.SSLError(args=(ssl.SSLCertVerificationError() as failure, *_)):
            return (
                f"its TLS certificate is not trusted ({failure.verify_message.rstrip('.')}). "
                "For a private authority, set LAURUS_CLUSTER_CA_FILE"
            )
        case exceptions.SSLError():
            return "the TLS handshake failed"
        case exceptions.NameResolutionError():
            return "the host name was not found"
        case exceptions.NewConnectionError():
            return "nothing is listening there"
        case exceptions.ReadTimeoutError():
            return f"it did not answer within {timeout:.3g} s"
        case exceptions.TimeoutError():
            return "it does not take connections"
    return "the connection was dropped"
