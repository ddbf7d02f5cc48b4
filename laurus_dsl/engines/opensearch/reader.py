"""Searching one index, so that an answer is whole and of one moment, or else an error."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from zlib import crc32

import msgspec

from laurus_dsl.engines.opensearch.layout import Layout
from laurus_dsl.engines.opensearch.own_layout import REVISION_PATH
from laurus_dsl.engines.opensearch.transport import Json, Refused, Transport
from laurus_dsl.errors import EngineError, UsageError
from laurus_dsl.plan.steps import SentRequest

#: How long a scan may rest between two of its requests.
_KEEP_ALIVE = "10m"
#: The most that `from + size` may be, unless an index says otherwise.
LARGEST_WINDOW = 10_000
LARGEST_PAGE = 4_000
_LOST_SHARD = (
    "no_shard_available_action_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
)
_POINTS_IN_TIME = "/_search/point_in_time"


class Searcher:
    """A connection's searches."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._index = transport.address.index_path
        self._open_points: set[str] = set()
        self._is_closed = False
        #: Holds `layout`: one that this thread's last run has just shown to be current.
        self.confirmed = threading.local()

    def search(self, body: Json, *, point: str | None = None, options: str = "") -> Json:
        """Left to itself, the cluster answers from the shards that it has, with status 200."""
        path = "" if point else self._index
        if point:
            body = body | {"pit": {"id": point, "keep_alive": _KEEP_ALIVE}}
        answer = self._call(f"{path}/_search?allow_partial_search_results=false{options}", body)
        self._require_whole(answer)
        return answer

    def open_point(self, options: str = "") -> str:
        path = f"{self._index}{_POINTS_IN_TIME}?keep_alive={_KEEP_ALIVE}"
        answer = self._call(f"{path}&allow_partial_pit_creation=false{options}")
        point: str = answer["pit_id"]
        self._open_points.add(point)
        try:
            self._require_whole(answer)
        except EngineError:
            self.close_point(point)
            raise
        return point

    def close_point(self, point: str) -> None:
        if point in self._open_points:
            self._open_points.discard(point)
            self.transport.clean_up(_POINTS_IN_TIME, {"pit_id": [point]})

    def close(self) -> None:
        self._is_closed = True
        for point in [*self._open_points]:
            self.close_point(point)

    def _call(self, path: str, body: Json | None = None) -> Json:
        try:
            answer: Json = self.transport.call("POST", path, body)
        except Refused as error:
            where = self.transport.address
            if self._is_closed:
                raise UsageError("This connection is closed.") from None
            if error.kind == "search_context_missing_exception":
                cause = "lost its place: a node left, or the read rested too long"
            elif error.kind in _LOST_SHARD or "missing shards" in str(error):
                cause = "could not reach every shard, so it has no whole answer"
            else:
                raise
            raise EngineError(f"This read of {where} {cause}.") from None
        return answer

    def _require_whole(self, answer: Json) -> None:
        shards, where = answer["_shards"], self.transport.address
        if answer.get("timed_out"):
            raise EngineError(f"The search of {where} timed out, so it has no whole answer.")
        if shards["failed"] or shards["successful"] < shards["total"]:
            counts = f"{shards['successful']} of the {shards['total']} shards"
            raise EngineError(f"Only {counts} of {where} answered, so there is no whole answer.")


class Reader:
    """One run's searches. Those that are `pinned` share one point in time."""

    def __init__(self, searcher: Searcher, layout: Layout, *, is_guarded: bool = True) -> None:
        self.layout = layout
        self.log: list[SentRequest] | None = None
        self._searcher = searcher
        self._point: str | None = None
        self._streams = 0
        self._is_finished = False
        #: None once a match has shown that the layout is current.
        self._guard = layout.guard if is_guarded else None
        self._is_outdated = False
        self._preference = ""

    def prefer_copies_for(self, text: str) -> None:
        """Replicas score a little differently, so all pages of a query go to the same ones."""
        self._preference = f"&preference=q{crc32(text.encode(errors='replace'))}"

    def search(self, body: Json, *, pinned: bool, ranks: bool = False) -> Json:
        # Otherwise each shard judges how rare a word is by itself.
        options = "&search_type=dfs_query_then_fetch" if ranks else ""
        point, options = (self._pinned(), options) if pinned else (None, options + self._preference)
        guard = self._guard
        sent = body | {"query": {"bool": {"must": body["query"], **guard}}} if guard else body
        try:
            answer = self._searcher.search(sent, point=point, options=options)
        except Refused as error:
            if not (guard and REVISION_PATH in str(error)):
                raise
            # The run goes on, and is done again once it is seen to have had an old schema.
            self._guard, self._is_outdated = None, True
            answer = self._searcher.search(body, point=point, options=options)
        hits = answer["hits"]
        if hits["hits"] or hits.get("total", {}).get("value"):
            self._guard = None
        if self.log is not None:
            self.log.append(sent_request(body, len(hits["hits"])))
        return answer

    def hits(
        self, body: Json, wanted: int | None, *, pinned: bool, ranks: bool = False
    ) -> Iterator[Json]:
        """Pages of `body`'s size, and then ever larger ones, until `wanted` hits have come."""
        size = body["size"]
        pinned = pinned or size != wanted
        if pinned and self.layout.read_only:  # Its ids may repeat, or have no order.
            body = body | {"sort": [*body["sort"], "_shard_doc"]}
        with self.stream():
            while True:
                page = self.search(body, pinned=pinned, ranks=ranks)["hits"]["hits"]
                yield from page
                wanted = wanted and wanted - len(page)
                if len(page) < size or wanted == 0:
                    return
                size = min(max(size, min(4 * size, LARGEST_PAGE)), wanted or LARGEST_WINDOW)
                after = page[-1]["sort"]
                # The cluster fails on a missing keyword here, unless it also counts.
                body = body | {
                    "size": size,
                    "search_after": after,
                    "track_total_hits": None in after,
                }

    @contextmanager
    def stream(self) -> Iterator[None]:
        """Keeps the point in time open."""
        self._streams += 1
        try:
            yield
        finally:
            self._streams -= 1
            self._release()

    def saw_one_state(self) -> bool:
        self._searcher.confirmed.layout = None if self._guard or self._is_outdated else self.layout
        self.finish()
        return True

    def finish(self) -> None:
        """Close the point in time, as soon as nothing reads it."""
        self._is_finished = True
        self._release()

    def _pinned(self) -> str:
        if self._point is None:
            self._point = self._searcher.open_point(self._preference)
            self._close = weakref.finalize(self, self._searcher.close_point, self._point)
        return self._point

    def _release(self) -> None:
        if self._point and self._is_finished and not self._streams:
            self._point = None
            self._close()


def sent_request(body: Json, hits: int | None) -> SentRequest:
    text = msgspec.json.encode(body).decode()
    return SentRequest(text, body["size"], body.get("from", 0), [], hits)
