"""An explanation as lines of text."""

from collections.abc import Iterator

from laurus_dsl.diagnostics import counted
from laurus_dsl.display.problems import printable
from laurus_dsl.index.explain import ExplainedClause, Explanation
from laurus_dsl.plan.steps import SentRequest

_LONGEST_REQUEST = 400


def explanation_lines(explanation: Explanation) -> list[str]:
    """Safe to print as they are. The diagnostics are left to the caller."""
    lines = ["Query", *_clause_lines(explanation.query, "  ", "  "), "", "Plan"]
    for number, step in enumerate(explanation.steps, 1):
        reasons = f" [{', '.join(step.workarounds)}]" if step.workarounds else ""
        lines.append(f"  {number}. {step.action}{reasons}")
    if explanation.requests:
        was_run = explanation.requests[0].hits is not None
        lines += ["", "Requests sent" if was_run else "Main request"]
        lines += map(_request_line, explanation.requests)
        if unlisted := explanation.request_count - len(explanation.requests):
            lines.append(f"  … and {unlisted:,} more")
    if explanation.hits:
        lines += ["", "Hits", "  lexical rank  vector rank       score  id"]
        for hit in explanation.hits:
            ranks = f"{hit.lexical_rank or '-':>12}  {hit.vector_rank or '-':>11}"
            lines.append(f"  {ranks}  {hit.score:10.6f}  {hit.id}")
    if explanation.scores:
        lines += ["", "Scores"]
        for each in explanation.scores:
            shares = " + ".join(f"{label} {share:.2f}" for label, share in each.shares.items())
            lines.append(f"  {each.id}: {each.score:.2f}{' from ' * bool(shares)}{shares}")
    return list(map(printable, lines))


def _clause_lines(clause: ExplainedClause, lead: str, indent: str) -> Iterator[str]:
    role = f"{clause.role}: " if clause.role else ""
    count = clause.matches
    matches = "" if count is None else f"  ({counted(count, 'document')})"
    yield f"{lead}{role}{clause.words}{matches}"
    for child in clause.clauses:
        is_last = child is clause.clauses[-1]
        branch, trunk = ("└─ ", "   ") if is_last else ("├─ ", "│  ")
        yield from _clause_lines(child, indent + branch, indent + trunk)


def _request_line(request: SentRequest) -> str:
    query = request.query
    parts = [query[:_LONGEST_REQUEST] + "…" * (len(query) > _LONGEST_REQUEST)] if query else []
    parts += (f"<nearest in {field}>" for field in request.vector_fields)
    offset = f", offset {request.offset}" if request.offset else ""
    hits = "" if request.hits is None else f": {request.hits:,} returned"
    return f"  {' '.join(parts)}  (limit {request.limit}{offset}{hits})"
