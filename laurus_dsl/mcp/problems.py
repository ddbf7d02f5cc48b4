"""A query's problems, put so that a model gets it right on its second try."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict, cast

from laurus_dsl.diagnostics import INCOMPLETE, Diagnostic, Severity
from laurus_dsl.display.problems import diagnostic_lines
from laurus_dsl.display.records import diagnostic_records
from laurus_dsl.errors import QueryError, UsageError
from laurus_dsl.index.index import Index

_MOST_PROBLEMS = 10
_LONGEST_CLAUSE = 200
_LONGEST_CORRECTION = 4_000
# A syntax error hides the errors of meaning behind it, so fixing takes a few rounds.
_FIXING_ROUNDS = 4


class Report(UsageError):
    """Made of pieces that are bounded already. Abridging it would spoil a corrected query."""

    def __str__(self) -> str:
        return str(self.args[0])


class Problem(TypedDict):
    rule: str
    severity: Severity
    span: list[int]
    text: str
    message: str
    hints: list[str]


def problems(query: str, diagnostics: Sequence[Diagnostic]) -> list[Problem]:
    """The first few, with errors and incompleteness ahead of other warnings."""
    ranked = sorted(diagnostics, key=lambda d: d.severity != "error" and d.rule != INCOMPLETE)
    records = diagnostic_records(ranked[:_MOST_PROBLEMS])
    for record in records:
        # Models count characters poorly, so the span's text comes with it.
        text = query[slice(*record["span"])]
        record["text"] = text if len(text) <= _LONGEST_CLAUSE else text[:_LONGEST_CLAUSE] + "…"
    return cast(list[Problem], records)


def correction(index: Index, error: QueryError, params: Mapping[str, Any] | None) -> str | None:
    """The query with its fixes applied, if that makes it compile."""
    for _ in range(_FIXING_ROUNDS):
        text = error.corrected
        if text is None or len(text) > _LONGEST_CORRECTION:
            break
        try:
            index.compile(text, params=params)
        except QueryError as remaining:
            error = remaining
        else:
            return text
    return None


@contextmanager
def reporting(index: Index, params: Mapping[str, Any] | None) -> Iterator[None]:
    """Turn a bad query into an error whose message is all that a second try needs."""
    try:
        yield
    except QueryError as error:
        raise Report(f"the query was not run.\n{_report(index, error, params)}") from None


def _report(index: Index, error: QueryError, params: Mapping[str, Any] | None) -> str:
    """Each error with its span and an excerpt, and then the corrected query if there is one."""
    errors = [found for found in error.diagnostics if found.severity == "error"]
    lines = [
        line
        for found in errors[:_MOST_PROBLEMS]
        for line, _ in diagnostic_lines(error.text, found, "characters {}-{}: ".format(*found.span))
    ]
    if len(errors) > _MOST_PROBLEMS:
        lines.append(f"… and {len(errors) - _MOST_PROBLEMS} more.")
    if corrected := correction(index, error, params):
        lines.append(f"Corrected query: {corrected}")
    return "\n".join(lines)
