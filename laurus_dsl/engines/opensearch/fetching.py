"""The source of documents: the matches of a query, in an order that the cluster works out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import hypot
from typing import TYPE_CHECKING

from laurus_dsl.diagnostics import Span, quoted
from laurus_dsl.engines.opensearch import scripts
from laurus_dsl.engines.opensearch.layout import Layout
from laurus_dsl.engines.opensearch.lowering.rendering import TooLarge, render
from laurus_dsl.engines.opensearch.reader import LARGEST_PAGE, LARGEST_WINDOW, Reader
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.execute.engine import Source
from laurus_dsl.execute.rows import Row, Scored
from laurus_dsl.plan.steps import Action, NearestFirst, NeedsLookup, Similar, Sort
from laurus_dsl.plan.tree import Node
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q

if TYPE_CHECKING:
    from laurus_dsl.execute.run import Run

_FIRST_PAGE = 1_000


class Fetch(Source, frozen=True):
    query: Node
    #: None orders by score if `scored`, and otherwise only by id.
    order: Sort | NearestFirst | Similar | None = None
    scored: bool = False
    #: Whether scores depend on how rare words are.
    ranks: bool = False
    #: How many hits are read after the first `skipped`, if that is known.
    wanted: int | None = None
    skipped: int = 0
    #: The size of the first request, where `wanted` is not known.
    first_page: int | None = None
    #: The only fields that later steps read, if those are known.
    fields: Sequence[str] | None = None
    #: The fields of which later steps can take only one value.
    single_valued: Sequence[str] = ()

    def describe(self) -> Iterator[Action]:
        order = self.order
        how = "by score" if self.scored else ""
        if isinstance(order, Sort | NearestFirst):
            how = next(order.describe()).words.removeprefix("Order ")
        elif order:
            how = f"by similarity in {', '.join(quoted(v.field.name) for v in order.vectors)}"
        which = "the matches" if self.wanted is None else f"the first {self.wanted:,} matches"
        after = f" after {self.skipped:,}" if self.skipped else ""
        yield Action(f"Fetch {which}{after} from the cluster{', ordered ' * bool(how)}{how}")

    def body(self, layout: Layout) -> Json:
        query, size = render(self.query, scored=self.scored), self.wanted
        if isinstance(self.order, Similar):
            query = _with_vectors(query, self.order, size, layout)
            size = size if size and size <= LARGEST_PAGE else _FIRST_PAGE
        body = {
            "query": query,
            "sort": [*self._sort(layout), *layout.id_order],
            "size": min(size or self.first_page or _FIRST_PAGE, LARGEST_WINDOW),
            "track_total_hits": False,
        }
        return (
            body | layout.fetching(self.fields) | ({"from": self.skipped} if self.skipped else {})
        )

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        reader = run.reader
        with refusing_large_queries(run):
            body = self.body(layout := reader.layout)
        by_similarity = isinstance(self.order, Similar)
        hits = reader.hits(body, self.wanted, pinned=needs_one_state(run), ranks=self.ranks)
        for count, hit in enumerate(hits):
            if count == run.budget:
                run.out_of_budget(run.budget)
                return
            document = layout.document_of(hit)
            for name in self.single_valued:
                if type(document.get(name)) is list:
                    document[name] = document[name][0]
                    run.warn_incomplete(f"only the first of several {quoted(name)} values is used")
            score = hit["sort"][0] if by_similarity else hit["_score"] if self.scored else 0.0
            yield Scored(document["_id"], score, document)

    def _sort(self, layout: Layout) -> list[Json | str]:
        match self.order:
            case Sort(keys):
                return [each for key in keys for each in _sort_by(*key, layout)]
            case NearestFirst(centres):
                return [scripts.nearest_first(centres, layout)]
            case Similar(vectors):
                clauses = [_vector_clause(each, layout) for each in vectors]
                return [scripts.most_similar_first(clauses, similarity=s) for s in (True, False)]
        return ["_score"] if self.scored else []


def needs_one_state(run: Run[Reader]) -> bool:
    """Whether the run sends several requests, which must then share a point in time."""
    run.reader.prefer_copies_for(run.compiled.text)
    return not run.compiled.plan.is_one_request


@contextmanager
def refusing_large_queries(run: Run[Reader]) -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        raise run.refusal("limit-exceeded", Span(0, len(run.compiled.text)), str(error)) from None


def _sort_by(field: Field, descending: bool, layout: Layout) -> list[Json]:
    column = layout.columns[field.name]
    order, opposite = ("desc", "asc") if descending else ("asc", "desc")
    options = {"unmapped_type": column.type} if layout.has_undeclared_lists else {}
    keys = [{column.path: {"order": order, **options}}]
    if column.type == "long" and field.kind == FieldType.INTEGER:
        # A missing value sorts as the last possible one. Seen from the other end, they differ.
        mode = "max" if descending else "min"
        keys.append({column.path: {"order": opposite, "mode": mode, **options}})
    return keys


def _vector_clause(clause: q.Similar, layout: Layout) -> Json:
    if isinstance(clause.source, q.DocumentValue):
        raise NeedsLookup("look up the document's vector")
    if isinstance(clause.source, str):
        raise NeedsLookup("embed the text on the client")
    vector = [*map(float, clause.source)]
    return {
        "path": layout.columns[clause.field.name].path,
        "metric": clause.field.options["distance"],
        "weight": float(clause.weight),
        "length": hypot(*vector),
        "vector": vector,
    }


def _with_vectors(restriction: Json, similar: Similar, wanted: int | None, layout: Layout) -> Json:
    """The candidates. The k-NN plugin narrows them to about the nearest, where there is a graph."""
    columns = [layout.columns[each.field.name] for each in similar.vectors]
    graph = columns[0].graph_path
    if graph and len(columns) == 1 and wanted and wanted <= LARGEST_WINDOW:
        vector = _vector_clause(similar.vectors[0], layout)["vector"]
        return {"knn": {graph: {"vector": vector, "k": wanted, "filter": restriction}}}
    present = [{"exists": {"field": column.path}} for column in columns]
    return {"bool": {"filter": [restriction, {"bool": {"should": present}}]}}
