"""One reused gRPC channel: addresses, deadlines, reconnecting, and errors in users' words.

HTTP/2 keepalive stays off. A 0.13.2 server answers no ping while it commits, so a ping cannot tell
it from a frozen one. Instead no write is sent until the server has answered, and every wait ends.
"""

import re
import threading
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any
from urllib.parse import urlsplit

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc.experimental import ChannelOptions

from laurus_dsl import deadline
from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.server.proto import document_pb2, health_pb2, index_pb2, search_pb2
from laurus_dsl.engines.laurus.server.watchdog import Watchdog
from laurus_dsl.errors import (
    EngineError,
    LaurusError,
    NoIndexError,
    SchemaError,
    TimeLimitError,
    UnavailableError,
    UsageError,
)

#: The largest request that a server takes. It has no setting for this.
MAX_REQUEST_BYTES = 4 * 1024 * 1024
_ANSWER_SECONDS = 3.0
_RECONNECT_SECONDS = 1.0
# The server finds all the hits of a scan before it sends the first.
_STREAM_SECONDS = 300.0
# gRPC watches a connection from a thread that notices only this often that it should stop.
_WATCH_SECONDS = 0.25
_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # By default a channel waits up to two minutes before it tries a restarted server again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
    ("grpc.use_local_subchannel_pool", 1),
    # A dropped connection is our sign of a restart, so an idle one is kept.
    ("grpc.client_idle_timeout_ms", 2**31 - 1),
    # An engine's message can quote a long query, and travels as metadata.
    ("grpc.max_metadata_size", 4 * MAX_REQUEST_BYTES),
    # Reads a stream four times as fast.
    (ChannelOptions.SingleThreadedUnaryStream, 1),
)
METHODS = {
    method.name: method
    for module in (health_pb2, index_pb2, document_pb2, search_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
_LOW_LEVEL_CAUSES = {
    "refused": "nothing is listening there",
    "resolv": "the host name was not found",
    "certificate": "its TLS certificate is not trusted",
    "ssl": "the TLS handshake failed",
    "tls": "the TLS handshake failed",
    "http/1": "it speaks HTTP/1, not gRPC",
}


def read_endpoint(endpoint: str) -> tuple[str, str]:
    """The scheme and `host:port` of a URL, or of a bare address."""
    if "@" in endpoint:  # Not echoed: it may hold a password.
        raise UsageError("An endpoint takes no user name or password: laurus has no logins.")
    text = endpoint.strip()
    try:
        url = urlsplit(text if "://" in text else f"http://{text}")
        host, port = url.hostname or "", url.port
        bare = url.path in ("", "/") and not (url.query or url.fragment)
        if url.scheme in ("http", "https") and bare and re.fullmatch(r"[\w.:-]+", host, re.ASCII):
            if port is None:
                port = {"http": 80, "https": 443}[url.scheme] if "://" in text else 50051
            return url.scheme, f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    except ValueError:
        pass
    raise UsageError(
        f"{quoted(endpoint)} is not a server's address. Write it as http://localhost:50051."
    )


class Channel:
    """Calls by name. Ctrl-C cancels the call that it interrupts."""

    def __init__(self, endpoint: str, timeout: float) -> None:
        scheme, address = read_endpoint(endpoint)
        self.url = f"{scheme}://{address}"
        self.timeout = timeout
        #: How often the connection has been seen to drop.
        self.drops = 0
        self._closed = self._watched = False
        self._is_ready = True
        target = f"dns:///{address}"
        if scheme == "https":
            self._channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(), _OPTIONS)
        else:
            # As upstream's clients do, keep plain text away from a web proxy in the environment.
            self._channel = grpc.insecure_channel(
                target, (*_OPTIONS, ("grpc.enable_http_proxy", 0))
            )
        self._stubs: dict[str, Callable[..., Any]] = {
            name: (
                self._channel.unary_stream if method.server_streaming else self._channel.unary_unary
            )(
                f"/{method.containing_service.full_name}/{name}",
                response_deserializer=GetMessageClass(method.output_type).FromString,
            )
            for name, method in METHODS.items()
        }

    def check(self) -> None:
        """Raise `UnavailableError` unless a laurus server answers promptly."""
        try:
            self._stubs["Check"](b"", timeout=min(self.timeout, _ANSWER_SECONDS))
        except grpc.RpcError as error:
            raise self._unreachable(error) from None

    def call(
        self, name: str, request: Message, *, repeatable: bool = True, timeout: float | None = None
    ) -> Any:
        """Send `request`. Only if it is `repeatable` is it sent again after a lost connection.

        A write has a `timeout` of its own, and no deadline breaks it off.
        """
        if self._closed:
            raise self._is_closed()
        payload, stub = self._payload(request), self._stubs[name]

        def send() -> Any:
            return stub(payload, timeout=timeout) if timeout else self._read(stub, payload)

        try:
            if not repeatable:
                self._await_server()
            elif timeout:
                self._require_answer()
            try:
                return send()
            except grpc.RpcError as error:
                if not (repeatable and _is_lost_connection(error)):
                    raise
                self.drops += 1
                self._await_server(error)
                return send()
        except grpc.RpcError as error:
            raise self._translated(error, timeout, repeatable) from None
        except ValueError:
            if self._closed:
                raise self._is_closed() from None
            raise

    def stream(self, name: str, request: Message) -> Iterator[Any]:
        """Send `request` now, and read the answers as they are wanted."""
        self.call("Check", health_pb2.HealthCheckRequest())
        replies = self._stubs[name](self._payload(request))

        def read() -> Iterator[Any]:
            watchdog = Watchdog(replies.cancel, max(self.timeout, _STREAM_SECONDS))
            try:
                yield from watchdog.over(replies)
            except grpc.RpcError as error:
                if watchdog.has_fired:
                    raise self._too_slow(deadline.time_limit(watchdog.seconds)) from None
                deadline.check()
                raise self._translated(error, None, repeatable=True) from None

        answers = read()
        return chain(list(islice(answers, 1)), answers)

    def close(self) -> None:
        self._closed = True
        if not self._watched:
            self._channel.close()
            return
        self._channel.unsubscribe(self._note_state)
        closer = threading.Timer(_WATCH_SECONDS, self._channel.close)
        closer.daemon = True
        closer.start()

    def watch(self) -> None:
        """From now on, count the drops between calls too."""
        if not self._watched:
            self._watched = True
            self._channel.subscribe(self._note_state)

    def _note_state(self, state: grpc.ChannelConnectivity) -> None:
        was_ready, self._is_ready = self._is_ready, state is grpc.ChannelConnectivity.READY
        self.drops += was_ready and not self._is_ready

    def _payload(self, request: Message) -> bytes:
        payload = request.SerializeToString()
        if len(payload) > MAX_REQUEST_BYTES:
            raise EngineError(
                f"The request takes {len(payload) / 2**20:.1f} MiB, and a laurus server accepts "
                "at most 4 MiB. Send less at once."
            )
        return payload

    def _read(self, stub: Any, payload: bytes) -> Any:
        deadline.check()
        seconds = deadline.remaining(self.timeout)
        if not deadline.is_cancellable():
            return stub(payload, timeout=seconds)
        call = stub.future(payload, timeout=seconds)
        try:
            with deadline.on_cancel(call.cancel):
                return call.result()
        except grpc.FutureCancelledError:
            deadline.check()
            raise self._is_closed() from None
        finally:
            call.cancel()

    def _require_answer(self) -> None:
        seconds = max(self.timeout, _ANSWER_SECONDS)
        try:
            self._stubs["Check"](b"", timeout=seconds)
        except grpc.RpcError as error:
            if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                raise UnavailableError(
                    f"{self.url} did not answer within {seconds:g} seconds, so the write was not "
                    "sent. The server is frozen, or busy with a long commit."
                ) from None
            # The call itself meets any other fault, and knows what to do about it.
            self.drops += _is_lost_connection(error)

    def _too_slow(self, seconds: float) -> TimeLimitError:
        return TimeLimitError(f"{self.url} did not answer within {seconds:g} seconds.")

    def _await_server(self, cause: grpc.RpcError | None = None) -> None:
        try:
            seconds = _RECONNECT_SECONDS if cause else _ANSWER_SECONDS
            self._stubs["Check"](b"", timeout=seconds, wait_for_ready=True)
        except grpc.RpcError as error:
            raise self._unreachable(cause or error) from None

    def _is_closed(self) -> UsageError:
        return UsageError(f"The connection to {self.url} is closed.")

    def _unreachable(self, error: grpc.RpcError) -> LaurusError:
        if self._closed:
            return self._is_closed()
        details = (error.details() or "").lower()
        causes = (words for sign, words in _LOW_LEVEL_CAUSES.items() if sign in details)
        if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            cause = "it does not answer"
        elif _is_lost_connection(error):
            cause = next(causes, "the connection was lost")
        else:
            cause = f"what answers is not a laurus server ({error.code().name})"
        return UnavailableError(f"Cannot reach {self.url}: {cause}. Is `laurus serve` running?")

    def _translated(
        self, error: grpc.RpcError, timeout: float | None, repeatable: bool
    ) -> LaurusError:
        code = error.code()
        details = " ".join((error.details() or code.name).split())
        if self._closed:
            return self._is_closed()
        if _is_lost_connection(error):
            self.drops += 1
            if repeatable:
                return self._unreachable(error)
            return UnavailableError(
                f"The connection to {self.url} was lost during a write, which may be partly done."
            )
        if code is grpc.StatusCode.DEADLINE_EXCEEDED:
            return self._too_slow(timeout or deadline.time_limit(self.timeout))
        if details.startswith("No index is open"):
            return NoIndexError(f"There is no index at {self.url}. Create one first.")
        if code is grpc.StatusCode.ALREADY_EXISTS:
            return SchemaError(f"{self.url} already holds an index.")
        if code is grpc.StatusCode.UNIMPLEMENTED:
            return EngineError(f"{self.url} is too old for this, or lacks the feature: {details}")
        if code is grpc.StatusCode.CANCELLED:  # How a panic in the engine arrives.
            return EngineError("The server broke off the request. Its log says why.")
        # 0.13.2 reports most refusals as INTERNAL, so the text has to tell them from failures.
        refusal = re.sub(r"(Error: )?Invalid (argument|operation): ", "", details)
        refused = refusal != details or code is grpc.StatusCode.INVALID_ARGUMENT
        shown = quoted(refusal.rstrip("."), 600)[1:-1]
        return EngineError(f"The server {'refused' if refused else 'failed'}: {shown}.")


def _is_lost_connection(error: grpc.RpcError) -> bool:
    return error.code() is grpc.StatusCode.UNAVAILABLE
