"""Rules about how clauses combine, found in one walk of the typed query."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf

from laurus_dsl.diagnostics import Diagnostic, Fix, Span, insertion, quoted
from laurus_dsl.lint.meaning import EVERYTHING, meaning
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.mistakes.rule import Rule
from laurus_dsl.semantics.query import Bool, Boost, Term
from laurus_dsl.semantics.trees import walk

NEVER_MATCHES = Rule(
    "never-matches",
    "No document can match",
    "A clause is both needed and prohibited, or a field that holds one value is required to have "
    "two: ranges that do not overlap, two keywords, or true and false.",
    "year:<2000 AND year:>2010",
    "year:<2000 OR year:>2010",
)
OPTIONAL_CLAUSE = Rule(
    "optional-clause",
    "An optional clause beside a required one does not filter",
    "Once a list has a required clause, its plain clauses only add to the score. So "
    "`rust year:>2020 AND tag:news` also finds documents without rust. Require the clause, or give "
    "it a boost, even `^1`, to show that it is there to rank.",
    "rust +year:>2020",
    "+rust +year:>2020",
)
DUPLICATE_CLAUSE = Rule(
    "duplicate-clause",
    "A list has the same clause twice",
    "The second finds nothing new, and often stands where another was meant. Removing it is a safe "
    "fix only if it is prohibited: otherwise it counts twice in the score.",
    "tag:news OR tag:sport OR tag:news",
    "tag:news OR tag:sport",
)
RULES = (NEVER_MATCHES, OPTIONAL_CLAUSE, DUPLICATE_CLAUSE)

_MOST_RANGES_COMPARED = 50


def is_plain(root: Bool) -> bool:
    """A quick test that no rule here can fire: no clause repeats, no field is narrowed twice."""
    marks: list[object] = []
    lists = [root]
    for group in lists:
        if group.must and group.should:
            return False
        for node in map(_unboosted, group.children):
            if type(node) is Term:
                marks.append((node.field.name, node.token))
                if node.field.is_keyword and len(group.should) < 2:
                    marks.append(node.field.name)
            elif type(node) is Bool:
                lists.append(node)
            elif isinstance(node, (q.Exists, q.Everything)):
                return False
            elif isinstance(node, q.Leaf):
                marks.append(meaning(node) if isinstance(node, q.TextLeaf) else node.field.name)
    return len(set(marks)) == len(marks)


def inspect(group: Bool, text: str, found: list[Diagnostic], *, cleared: bool = False) -> None:
    """Add the findings on `group` and the lists inside it.

    `cleared` means that an enclosing list has already been searched for contradictions.
    """
    if not cleared and (fault := _contradiction(group, text)):
        found.append(fault)
        return
    binding = q.binding_clauses(group)
    for nodes in (group.must, group.should, group.must_not):
        found += _duplicates(nodes, text)
        for node in map(_unboosted, nodes):
            if type(node) is Bool:
                inspect(node, text, found, cleared=nodes is binding)
    if group.must and group.should and (fault := _optional(group.should, text)):
        found.append(fault)


def _shown(node: q.Node, text: str) -> str:
    return quoted(text[node.start : node.end], 40)


def _duplicates(nodes: Sequence[q.Node], text: str) -> Iterator[Diagnostic]:
    seen: dict[object, q.Node] = {}
    groups = [node for node in nodes if type(node) is Bool]
    for node in nodes:
        if len(groups) == 1 and node is groups[0]:
            continue  # A lone group has no twin, and its meaning is slow to work out.
        first = seen.setdefault(meaning(node), node)
        if first.span != node.span and type(node) is not q.Nothing:
            message = f"This clause repeats {_shown(first, text)}"
            yield DUPLICATE_CLAUSE.at(node.span, message, "Remove it, or boost the first.")


def _optional(should: Sequence[q.Node], text: str) -> Diagnostic | None:
    idle = [node for node in should if "^" not in text[node.start : node.end]]
    if not idle:
        return None
    first, last = idle[0], idle[-1]
    fix = None
    if len(idle) == 1:
        fix = Fix("Require it", (insertion(first.start, "+"),))
    elif all(text[a.end : b.start].strip() in ("", "OR") for a, b in pairwise(idle)):
        edits = (insertion(first.start, "+("), insertion(last.end, ")"))
        fix = Fix("Require one of them", edits)
    return OPTIONAL_CLAUSE.at(
        Span(first.start, (last if fix else first).end),
        "Beside a required clause, this only ranks: documents without it are found too",
        "Require it with `+` or AND, or give it a boost to show that it is there to rank.",
        fix=fix,
    )


def _unboosted(node: q.Node) -> q.Node:
    while isinstance(node, Boost):
        node = node.node
    return node


def _options(node: q.Node) -> Sequence[q.Node]:
    if isinstance(node, Bool):
        return () if node.must or node.must_not else node.should
    return q.binding_clauses(node)


def _alternatives(node: q.Node) -> Iterator[q.Node]:
    """Clauses such that `node` matches when any of them does."""
    return (each for each in walk(node, _options) if not _options(each))


def _gather(group: Bool, needed: list[q.Node], banned: list[q.Node]) -> None:
    """What every match of `group` must satisfy, and what none may."""
    for node in group.must_not:
        banned += _alternatives(node)
    if len(group.should) > 1 and not group.must:
        needed.append(Bool(group.start, group.end, should=group.should))
    for node in map(_unboosted, q.binding_clauses(group)):
        needed.append(node)
        if isinstance(node, Bool):
            _gather(node, needed, banned)


def _bounds(node: q.Range) -> tuple[float, float]:
    return -inf if node.low is None else node.low, inf if node.high is None else node.high


def _contradiction(group: Bool, text: str) -> Diagnostic | None:
    needed: list[q.Node] = []
    banned: list[q.Node] = []
    _gather(group, needed, banned)
    if banned and (ban := _ban_on(needed, banned)):
        message = f"Nothing can match: every hit is taken out by {_shown(ban, text)}"
        return NEVER_MATCHES.at(ban.span, message, "Remove it, or the clause that it cancels.")
    if pair := _clash(needed):
        first, second = sorted(pair, key=lambda node: node.start)
        both = f"{_shown(first, text)} and {_shown(second, text)}"
        message = f"Nothing can match: no value is both {both}"
        return NEVER_MATCHES.at(second.span, message, "To accept either, join them with OR.")
    return None


def _ban_on(needed: list[q.Node], banned: list[q.Node]) -> q.Node | None:
    """A prohibited clause that takes out all that some needed clause matches."""
    by_meaning = {meaning(node): node for node in banned}
    bans_group = any(type(node) is Bool for node in banned)
    ranges = [node for node in banned if isinstance(node, q.Range)][:_MOST_RANGES_COMPARED]

    def covering(node: q.Node) -> q.Node | None:
        ban = by_meaning.get(meaning(node)) if bans_group or type(node) is not Bool else None
        if ban is None and isinstance(node, q.Leaf):
            ban = by_meaning.get((q.Exists, node.field.name, node.field.kind))
        if ban is None and isinstance(node, q.Range):
            low, high = _bounds(node)
            for other in ranges:
                lowest, highest = _bounds(other)
                if other.field == node.field and lowest <= low and high <= highest:
                    return other
        return ban

    for node in needed:
        bans = list(map(covering, _alternatives(node)))
        if bans and all(bans):
            return bans[-1]
    return by_meaning.get(EVERYTHING)


def _clash(needed: list[q.Node]) -> tuple[q.Node, q.Node] | None:
    """Two needed clauses that ask different things of a field with one value."""
    exact: dict[str, q.Node] = {}
    # For each field, the ranges with the highest start and the lowest end.
    tightest: dict[tuple[str, str], tuple[q.Range, q.Range]] = {}
    for node in needed:
        if isinstance(node, q.Flag) or (isinstance(node, Term) and node.field.is_keyword):
            other = exact.setdefault(node.field.name, node)
            if meaning(other) != meaning(node):
                return other, node
        elif isinstance(node, q.Range) and not node.field.options.get("multi_valued"):
            key = (node.field.name, node.field.kind)
            late, early = tightest.get(key, (node, node))
            late = max(late, node, key=lambda each: _bounds(each)[0])
            early = min(early, node, key=lambda each: _bounds(each)[1])
            if _bounds(late)[0] > _bounds(early)[1]:
                return late, early
            tightest[key] = late, early
    return None
