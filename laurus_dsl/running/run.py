"""What the steps of one query's run share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from laurus_dsl.backends.base import ALL, Backend, Key, Row, key_of
from laurus_dsl.compiler import Compiled
from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.embedding import Embedder
from laurus_dsl.errors import QueryError
from laurus_dsl.lowering.leaves import Target, incomplete
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import Node
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q

#: How many hits one step of a search may read before it gives up and says so.
SCAN_BUDGET = 250_000


def keyed(rows: Iterable[Row]) -> Iterator[tuple[tuple[Key, int], Row]]:
    """Each row with a key of its own: identical chunks are numbered."""
    seen: Counter[Key] = Counter()
    for row in rows:
        key = key_of(row)
        seen[key] += 1
        yield (key, seen[key]), row


class _Tally(Struct):
    """Stands for the ids that a scan has given so far."""

    rows: int = 0
    digest: int = 0

    def add(self, row: Row) -> Row:
        self.rows += 1
        self.digest += hash(row.id)
        return row


class Run:
    def __init__(
        self,
        backend: Backend,
        compiled: Compiled,
        embedder_for: Callable[[str], Embedder | None],
        budget: int = SCAN_BUDGET,
    ) -> None:
        self.backend = backend
        self.schema = compiled.schema
        self.text = compiled.text
        self.diagnostics = list(compiled.diagnostics)
        self.embedder_for = embedder_for
        self.budget = budget
        #: Where `explain` collects each request with its number of hits.
        self.log: list[tuple[Search, int | None]] | None = None
        self._generation = backend.generation
        #: The requests that the answer rests on, with their hits, where writes cannot be seen.
        self.reads: list[tuple[Search, Sequence[Row] | _Tally]] = []
        #: What deferred clauses have been settled to, each kept alive beside its result.
        self.settled: dict[object, tuple[Node, Node]] = {}

    @property
    def target(self) -> Target:
        return Target(self.schema, self.diagnostics)

    def fetch(self, search: Search) -> Sequence[Row]:
        rows = self.backend.search(search, self.schema)
        if self.log is not None:
            self.log.append((search, len(rows)))
        if self._generation is None:
            self.reads.append((search, rows))
        return rows

    def scan(self, node: Node) -> Iterator[Row]:
        search = Search(node, ALL)
        if self.log is not None:
            self.log.append((search, None))
        rows = self.backend.scan(node, self.schema)
        if self._generation is None:
            self.reads.append((search, tally := _Tally()))
            return map(tally.add, rows)
        return rows

    def forget(self, rows: Sequence[Row]) -> None:
        """The answer no longer rests on these hits."""
        self.reads = [read for read in self.reads if read[1] is not rows]

    def saw_one_state(self) -> bool:
        """Whether all the requests were answered from the same documents.

        Where other clients can write, the requests before the last are sent again. If they get
        the same hits, those also held when the last was answered.
        """
        if self._generation is not None:
            return self._generation == self.backend.generation
        return all(self._is_repeatable(*read) for read in self.reads[:-1])

    def _is_repeatable(self, search: Search, found: Sequence[Row] | _Tally) -> bool:
        if not isinstance(found, _Tally):
            again = self.backend.search(search, self.schema)
            return Counter(map(key_of, found)) == Counter(map(key_of, again))
        assert search.query is not None
        tally = _Tally()
        for row in islice(self.backend.scan(search.query, self.schema), found.rows):
            tally.add(row)
        return tally == found

    def doubt(self, reason: str, *hints: str) -> None:
        found = incomplete(Span(0, len(self.text)), reason, *hints)
        if found not in self.diagnostics:
            self.diagnostics.append(found)

    def out_of_budget(self, budget: int) -> None:
        reason = f"finishing it means reading more than the budget of {budget:,} documents"
        self.doubt(reason, "Add a required clause that narrows the search.")

    def refusal(self, rule: str, span: Span, message: str) -> QueryError:
        return QueryError(self.text, [Diagnostic(rule, "error", span, message)])

    def value_of(self, reference: q.DocumentValue, field: Field) -> object:
        """What `doc("id")` stands for: the value in the first of its chunks that has one."""
        chunks = self.backend.get_documents(reference.id) if reference.id else []
        for chunk in chunks:
            if chunk.get(field.name) is not None:
                return chunk[field.name]
        name = quoted(reference.id)
        lacking = f"The document {name} has no {quoted(field.name)}"
        message = lacking if chunks else f"There is no document {name}"
        raise self.refusal("unknown-document", reference.span, message)
