"""Writing documents in bulk, with every item accounted for.

An id's chunks are the cluster's documents `KEY`, `KEY#1`, `KEY#2` and so on, without gaps. So they
can be found by name, which unlike a search sees uncommitted writes.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256
from itertools import batched, chain
from typing import NamedTuple

import msgspec

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.engines.opensearch.columns import OURS
from laurus_dsl.engines.opensearch.transport import Json, Refused, Transport
from laurus_dsl.errors import DocumentError, EngineError, LaurusError, UnavailableError

_REQUEST_BYTES = 4 << 20
_REQUEST_ITEMS = 1_000
_REQUESTS_AT_ONCE = 3
#: The cluster takes requests of 100 MB.
_LARGEST_DOCUMENT = 64 << 20
_LONGEST_KEY = 120  # Characters: an `_id` may have 512 bytes.
_NAMES_PER_REQUEST = 5_000
_PAUSES = (0.05, 0.2, 0.5, 1, 2, 4, 8)
_BUSY = ("rejected_execution_exception", "circuit_breaking_exception")
_CONFLICT = 409
_MOST_RACES = 50
_MOST_NAMED = 10
_encode = msgspec.json.Encoder().encode


class Item(NamedTuple):
    id: str
    lines: bytes


def key_of(document_id: str) -> str:
    if len(document_id) <= _LONGEST_KEY and "#" not in document_id:
        return document_id
    return "#" + sha256(document_id.encode()).hexdigest()


def _name(document_id: str, chunk: int) -> Json:
    """All chunks go to one shard, which runs their writes in order."""
    key = key_of(document_id)
    return {"_id": f"{key}#{chunk}", "routing": key} if chunk else {"_id": key}


def item(action: str, document_id: str, chunk: int, source: Json | None, **options: int) -> Item:
    header = _encode({action: _name(document_id, chunk) | options})
    if source is None:
        return Item(document_id, header + b"\n")
    source[OURS]["chunk"] = chunk
    lines = b"%b\n%b\n" % (header, _encode(source))
    if len(lines) > _LARGEST_DOCUMENT:
        limit = f"the limit of {_LARGEST_DOCUMENT >> 20} MiB, its tokens included"
        raise DocumentError(f"Document {quoted(document_id)} is past {limit}.")
    return Item(document_id, lines)


class Writer:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._index = transport.address.index_path
        #: Deletes wait for the next write, look-up or commit, so that many go in one request.
        self._deletes: list[str] = []
        self._deleting = threading.RLock()

    @property
    def has_deletes(self) -> bool:
        return bool(self._deletes)

    def put(self, sources: Iterable[tuple[str, Json]]) -> None:
        """The last source of each id replaces all its chunks."""
        items = {id: item("index", id, 0, source) for id, source in sources}
        self.send_deletes()
        outcomes = self.send([*items.values()])
        self._delete([id for id, status in zip(items, outcomes, strict=True) if status != 201], 1)

    def add(self, sources: Sequence[tuple[str, Json]]) -> None:
        self.send_deletes()
        for _ in range(_MOST_RACES):
            counts, items = Counter(self.chunk_counts({id for id, _ in sources})), []
            for id, source in sources:
                items.append(item("create", id, counts[id], source))
                counts[id] += 1
            # A conflict means that another client has just added a chunk of that number.
            outcomes = self.send(items, in_order=True)
            sources = [
                s for s, status in zip(sources, outcomes, strict=True) if status == _CONFLICT
            ]
            if not sources:
                return
        raise EngineError(f"Other clients keep adding chunks to {quoted(sources[0][0])}.")

    def delete(self, document_id: str) -> None:
        with self._deleting:
            self._deletes.append(document_id)
            if len(self._deletes) >= _REQUEST_ITEMS:
                self.send_deletes()

    def send_deletes(self) -> None:
        with self._deleting:
            self._delete(self._deletes, 0)
            self._deletes.clear()

    def get(self, document_id: str) -> list[Json]:
        self.send_deletes()
        count = self.chunk_counts([document_id])[document_id]
        found = self.fetch([(document_id, chunk) for chunk in range(count)], with_source=True)
        return [each for each in found if each["found"]]

    def chunk_counts(self, ids: Iterable[str], known: int = 0) -> dict[str, int]:
        """`known` chunks of each id exist. The search for the rest doubles, and then halves."""
        counts: dict[str, int] = {}
        bounds: dict[str, tuple[int, int | None]] = dict.fromkeys(ids, (known, None))
        while bounds:
            probes = [
                (id, 2 * low - known if high is None else (low + high) // 2)
                for id, (low, high) in bounds.items()
            ]
            for (id, chunk), answer in zip(probes, self.fetch(probes), strict=True):
                low, high = bounds[id]
                low, high = bounds[id] = (chunk + 1, high) if answer["found"] else (low, chunk)
                if low == high:
                    counts[id] = low
                    del bounds[id]
        return counts

    def fetch(self, chunks: Sequence[tuple[str, int]], *, with_source: bool = False) -> list[Json]:
        path = f"{self._index}/_mget?_source={'true' if with_source else 'false'}"
        answers = []
        for batch in batched(chunks, _NAMES_PER_REQUEST, strict=False):
            names = {"docs": [_name(*each) for each in batch]}
            answers += self._transport.call("POST", path, names)["docs"]
        for (id, _), answer in zip(chunks, answers, strict=True):
            if "error" in answer:
                _, reason = self._transport.cause_of(answer["error"])
                raise EngineError(f"OpenSearch cannot look up {quoted(id)}: {reason}.")
        return answers

    def send(self, items: Sequence[Item], *, in_order: bool = False) -> list[int]:
        """Each item's status. Raises for any failure but a conflict, naming what it cost."""
        requests = [*_requests(items)]
        if in_order or len(requests) < 2:
            results = [*chain.from_iterable(map(self._send_one, requests))]
        else:
            results = [*self._send_together(requests)]
        failed = [
            (each.id, result["error"])
            for each, result in zip(items, results, strict=True)
            if "error" in result and result["status"] != _CONFLICT
        ]
        if failed:
            ids = [*dict.fromkeys(id for id, _ in failed)]
            named = ", ".join(map(quoted, ids[:_MOST_NAMED]))
            more = f" and {len(ids) - _MOST_NAMED:,} more" if ids[_MOST_NAMED:] else ""
            error = RejectedDocuments(
                f"OpenSearch rejected {counted(len(ids), 'document')} ({named}{more}): "
                f"{self._transport.cause_of(failed[0][1])[1]}. Any others were written."
            )
            error.ids = ids
            raise error
        return [result["status"] for result in results]

    def _delete(self, ids: Sequence[str], kept: int) -> None:
        """The last chunk goes first, so that an interruption leaves no gap."""
        counts = self.chunk_counts(ids, kept).items()
        chunks = ((id, chunk) for id, count in counts for chunk in reversed(range(kept, count)))
        self.send([item("delete", id, chunk, None) for id, chunk in chunks], in_order=True)

    def _send_together(self, requests: Sequence[Sequence[Item]]) -> Iterator[Json]:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            waiting: deque[Future[list[Json]]] = deque()
            for request in requests:
                if len(waiting) == _REQUESTS_AT_ONCE:
                    yield from waiting.popleft().result()
                waiting.append(pool.submit(self._send_one, request))
            for each in waiting:
                yield from each.result()

    def _send_one(self, items: Sequence[Item]) -> list[Json]:
        """Only what was rejected for load is sent again: nothing else is known not to be done."""
        results = self._bulk(items)
        for pause in _PAUSES:
            busy = [at for at, result in enumerate(results) if _is_busy(result)]
            if not busy:
                break
            time.sleep(pause)
            for at, result in zip(busy, self._bulk([items[at] for at in busy]), strict=True):
                results[at] = result
        return results

    def _bulk(self, items: Sequence[Item]) -> list[Json]:
        seconds = self._transport.timeout
        # The cluster waits half our time for a missing shard, so that it can name what failed.
        options = f"timeout={seconds * 500:.0f}ms&filter_path=items.*.status,items.*.error"
        body = b"".join([each.lines for each in items])
        try:
            answer = self._transport.call("POST", f"{self._index}/_bulk?{options}", body)
        except Refused as refusal:
            if refusal.kind not in _BUSY:
                raise
            error = {"type": refusal.kind, "reason": "it is overloaded"}
            return [{"status": refusal.status, "error": error}] * len(items)
        except UnavailableError as error:
            raise _with_doubt(error) from None
        return [result for entry in answer["items"] for result in entry.values()]


class RejectedDocuments(EngineError):
    """Some documents of a write were not stored."""

    ids: Sequence[str] = ()


def _with_doubt(error: LaurusError) -> LaurusError:
    return type(error)(f"{error} The write may be partly done.")


def _is_busy(result: Json) -> bool:
    """A full disk has the same status, and waiting does not cure it."""
    return result["status"] == 429 and result["error"]["type"] in _BUSY


def _requests(items: Sequence[Item]) -> Iterator[list[Item]]:
    request: list[Item] = []
    size = 0
    for each in items:
        if request and (len(request) == _REQUEST_ITEMS or size + len(each.lines) > _REQUEST_BYTES):
            yield request
            request, size = [], 0
        request.append(each)
        size += len(each.lines)
    if request:
        yield request
