"""The stages that judge a row by itself. They read no further than the page needs."""

from collections import Counter
from collections.abc import Iterator

from laurus_dsl.execute.rows import Row
from laurus_dsl.plan.steps import Collapse
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import document_test


def matching_rows(rows: Iterator[Row], query: q.Node) -> Iterator[Row]:
    test = document_test(query)
    return (row for row in rows if test(row.document))


def first_of_each(rows: Iterator[Row], step: Collapse) -> Iterator[Row]:
    seen: Counter[object] = Counter()
    for row in rows:
        seen[value := row.document.get(step.field.name)] += 1
        if seen[value] <= step.count:
            yield row
