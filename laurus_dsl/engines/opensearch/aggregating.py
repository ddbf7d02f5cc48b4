"""The sources of counts, facets and statistics. No estimate passes for an exact figure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from laurus_dsl.engines.opensearch import metrics
from laurus_dsl.engines.opensearch.fetching import needs_one_state, refusing_large_queries
from laurus_dsl.engines.opensearch.layout import Layout
from laurus_dsl.engines.opensearch.lowering.rendering import render
from laurus_dsl.engines.opensearch.metrics import MOST_VALUES, Inexact
from laurus_dsl.engines.opensearch.reader import Reader
from laurus_dsl.engines.opensearch.transport import Json, Refused
from laurus_dsl.execute.engine import Source
from laurus_dsl.execute.rows import Document, Row, Scored
from laurus_dsl.plan.steps import Action, Count, Stats, Step, Top
from laurus_dsl.plan.tree import Node
from laurus_dsl.schema.types import FieldType

if TYPE_CHECKING:
    from laurus_dsl.execute.run import Run

_GROUPS_PER_REQUEST = 10_000


def can_aggregate(step: Step, layout: Layout) -> bool:
    if isinstance(step, Top):
        return 0 < step.count <= MOST_VALUES and all(
            metrics.can_group_by(field, layout) for field in step.fields
        )
    if isinstance(step, Stats):
        return all(metrics.grouping(key, layout) for key in step.keys) and all(
            metrics.metric(each, layout) is not None for each in step.aggregates
        )
    return isinstance(step, Count)


class Aggregation(Source, frozen=True):
    query: Node
    step: Count | Stats | Top
    #: The client's steps for the same answer, for when the cluster's proves not to be exact.
    otherwise: Sequence[Step]

    def describe(self) -> Iterator[Action]:
        yield Action(f"{next(self.step.describe()).words}, in the cluster")

    def body(self, layout: Layout) -> Json:
        body = {"query": render(self.query, scored=False), "size": 0, "track_total_hits": True}
        if isinstance(self.step, Count):
            return body
        if isinstance(self.step, Top):
            # A shard lists far more than is wanted, or its share of a count would be a guess.
            sizes = {"size": self.step.count, "shard_size": MOST_VALUES}
            paths = [layout.columns[field.name].path for field in self.step.fields]
            facets = {f"f{n}": {"terms": {"field": path, **sizes}} for n, path in enumerate(paths)}
            return body | {"aggs": facets}
        return body | {"aggs": _groups(self.step, layout, paged=len(self.step.keys) > 1)}

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        with refusing_large_queries(run):
            body = self.body(run.reader.layout)
        with suppress(Inexact), _buckets_may_run_out():
            documents = self._documents(run.reader, body, needs_one_state(run))
            return iter([Scored("", 0.0, document) for document in documents])
        return run.execute(self.otherwise)

    def _documents(self, reader: Reader, body: Json, pinned: bool) -> list[Document]:
        step, layout = self.step, reader.layout
        if isinstance(step, Stats) and step.keys:
            groups = _grouped(reader, body, step, pinned)
            groups.sort(key=lambda group: [(key is None, key) for key in group[0]])
            return [_row(step, keys, bucket, layout) for keys, bucket in groups]
        answer = reader.search(body, pinned=pinned)
        total, found = answer["hits"]["total"]["value"], answer.get("aggregations", {})
        if isinstance(step, Count):
            return [{step.name: total}]
        if isinstance(step, Stats):
            return [_row(step, [], found | {"doc_count": total}, layout)]
        if any(facet["doc_count_error_upper_bound"] for facet in found.values()):
            raise Inexact
        return [
            {
                "field": field.name,
                "value": metrics.stored_value(bucket["key"], layout.columns[field.name]),
                "count": bucket["doc_count"],
            }
            for number, field in enumerate(step.fields)
            for bucket in found[f"f{number}"]["buckets"]
        ]


@contextmanager
def _buckets_may_run_out() -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.kind == "too_many_buckets_exception":
            raise Inexact from None
        raise


def _groups(step: Stats, layout: Layout, *, paged: bool, after: Json | None = None) -> Json:
    """Without `paged`, all the groups of at most one key come at once, which is quicker."""
    each_group = {
        f"a{number}": metric
        for number, aggregate in enumerate(step.aggregates)
        if (metric := metrics.metric(aggregate, layout))
    }
    ways = [way for key in step.keys if (way := metrics.grouping(key, layout))]
    if not ways:
        return each_group
    if paged:
        sources = [
            {f"k{number}": {name: options | {"missing_bucket": True}}}
            for number, (name, options) in enumerate(ways)
        ]
        page = {
            "sources": sources,
            "size": _GROUPS_PER_REQUEST,
            **({"after": after} if after else {}),
        }
        return {"groups": {"composite": page, "aggs": each_group}}
    ((name, options),) = ways
    limits = {"size": MOST_VALUES, "shard_size": MOST_VALUES} if name == "terms" else {}
    return {
        "groups": {name: options | limits | {"min_doc_count": 1}, "aggs": each_group},
        "rest": {"missing": {"field": options["field"]}, "aggs": each_group},
    }


def _grouped(reader: Reader, body: Json, step: Stats, pinned: bool) -> list[tuple[list[Any], Json]]:
    """Each group's keys and its bucket."""
    if len(step.keys) == 1:
        with suppress(Inexact), _buckets_may_run_out():
            found = reader.search(body, pinned=pinned)["aggregations"]
            if not found["groups"].get("sum_other_doc_count"):
                groups = [([bucket["key"]], bucket) for bucket in found["groups"]["buckets"]]
                return groups + [([None], found["rest"])] * bool(found["rest"]["doc_count"])
        pinned = True
    # A paged aggregation counts a document again for each number of a list that is in one bucket.
    for key in step.keys:
        if key.field.multi_valued and key.field.kind != FieldType.TEXT:
            pinned = True
            if _holds_lists(reader, body, reader.layout.columns[key.field.name].path):
                raise Inexact
    groups, after = [], None
    with reader.stream():
        while True:
            paged = body | {"aggs": _groups(step, reader.layout, paged=True, after=after)}
            page = reader.search(paged, pinned=pinned)["aggregations"]["groups"]
            is_full = len(page["buckets"]) == _GROUPS_PER_REQUEST
            if is_full and not pinned:  # Start again, so that all pages are of one moment.
                pinned = True
                continue
            groups += (([*bucket["key"].values()], bucket) for bucket in page["buckets"])
            if not is_full:
                return groups
            after = page["after_key"]


def _holds_lists(reader: Reader, body: Json, path: str) -> bool:
    on = {"field": path}
    counts = {"values": {"value_count": on}, "holders": {"filter": {"exists": on}}}
    found = reader.search(body | {"aggs": counts}, pinned=True)["aggregations"]
    return bool(found["values"]["value"] > found["holders"]["doc_count"])


def _row(step: Stats, keys: list[Any], bucket: Json, layout: Layout) -> Document:
    row = {
        key.output.name: metrics.key_value(key, found, layout)
        for key, found in zip(step.keys, keys, strict=True)
    }
    for number, each in enumerate(step.aggregates):
        row[each.output.name] = (
            metrics.metric_value(each, bucket[f"a{number}"], layout)
            if each.field
            else bucket["doc_count"]
        )
    return row
