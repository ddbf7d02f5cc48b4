"""Every rule applied to a query, and to the passages of a file."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from laurus_dsl.diagnostics import Diagnostic, Fix, Span, apply_edits
from laurus_dsl.engines import raw_target
from laurus_dsl.lint import logic
from laurus_dsl.lint.editing import compatible, removal
from laurus_dsl.lint.ignores import UNUSED_IGNORE, Covered, Ignore, under_ignores
from laurus_dsl.lint.meaning import whole_meaning
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.checker import PARTLY_DROPPED
from laurus_dsl.semantics.mistakes.finder import LINTER_RULES, MISREADINGS, merged
from laurus_dsl.semantics.mistakes.rule import places
from laurus_dsl.semantics.reader import read_query
from laurus_dsl.semantics.stages import Where
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.files import NotUtf8, Passage

#: A query that does not parse has not been checked at all, so this is never silenced.
ALWAYS = frozenset({"syntax-error", "limit-exceeded"})
#: Starting other processes takes about as long as checking this many.
PASSAGES_BEFORE_SHARING = 4000
_MOST_FINDINGS = 100
_MOST_ROUNDS = 50
_MOST_PROOFS = 10
#: About how many characters may be parsed again to verify one round of fixes.
_REREADING = 100_000
_CURED_BY_REMOVAL = ("dropped-clause", logic.DUPLICATE_CLAUSE.name)


class Finding(NamedTuple):
    """A diagnostic about `passage.query`."""

    passage: Passage
    diagnostic: Diagnostic


class Linter:
    """`select` of None means the default rules; `raw` also holds queries to the bare engine."""

    def __init__(
        self,
        schema: Schema | None = None,
        *,
        select: Collection[str] | None = None,
        extend_select: Collection[str] = (),
        ignore: Collection[str] = (),
        raw: bool = False,
    ) -> None:
        self.schema, self._target = schema, raw_target() if raw else None
        self._opt_in = {rule.name for rule in raw_target().rules if rule.opt_in} if raw else ()
        self._select, self._extend_select, self._ignore = select, extend_select, ignore

    def is_enabled(self, rule: str) -> bool:
        if rule in self._ignore:
            return rule in ALWAYS
        if rule in ALWAYS or rule in self._extend_select:
            return True
        return rule not in self._opt_in if self._select is None else rule in self._select

    def check_query(self, text: str) -> list[Diagnostic]:
        """The findings on one query, in order of position."""
        syntax, typed, problems = read_query(text, self.schema)
        if syntax is None:
            return problems
        found = LINTER_RULES.find(syntax, self.schema) if LINTER_RULES.has_sign(text) else []
        misread = any(f.rule in MISREADINGS and self.is_enabled(f.rule) for f in found + problems)
        for root in _searches(typed) if typed.pipeline else (typed.lexical,):
            while type(root) is q.Boost:
                root = root.node
            if type(root) is q.Bool and not (logic.is_plain(root) or misread):
                logic.inspect(root, text, found)
        if not (found or problems or self._target):
            return found
        found = _without_noise(found[:_MOST_FINDINGS], problems)
        if self._target and not any(problem.severity == "error" for problem in problems):
            found += self._target.inspect(syntax, typed, self.schema)
        found = [each for each in found if self.is_enabled(each.rule)]
        if any(each.rule in _CURED_BY_REMOVAL for each in found):
            found = self._with_removals(syntax, found)
        return sorted(found, key=lambda each: each.span)

    def check_passages(self, passages: Iterable[Passage], jobs: int = 1) -> Iterator[Finding]:
        """The findings on a file, as it is read. A long one is shared among `jobs` processes."""
        try:
            for (passage, ignores, own), found in self._checked(under_ignores(passages), jobs):
                if ignores:
                    applied = None if any(each.rule in ALWAYS for each in found) else self._applied
                    found = _unsilenced(found, ignores)
                    if self.is_enabled(UNUSED_IGNORE.name):
                        yield from _comment_faults(own, applied)
                for diagnostic in found:
                    yield Finding(passage, diagnostic)
        except NotUtf8 as error:
            yield unreadable(error)

    def fix_passages(
        self, passages: Iterable[Passage], *, unsafe: bool = False
    ) -> Iterator[tuple[str, str]]:
        """Each passage's source, before and after its fixes. Raises `NotUtf8`."""
        for passage, ignores, _ in under_ignores(passages):
            yield passage.source, self._fixed(passage, ignores, unsafe).source

    def _checked(
        self, entries: Iterator[Covered], jobs: int
    ) -> Iterator[tuple[Covered, list[Diagnostic]]]:
        for count, entry in enumerate(entries, 1):
            yield entry, self._check_if_any(entry[0].query)
            if count == PASSAGES_BEFORE_SHARING and jobs > 1:
                from laurus_dsl.lint.parallel import in_processes

                yield from in_processes(self._check_if_any, entries, lambda e: e[0].query, jobs)

    def _check_if_any(self, query: str) -> list[Diagnostic]:
        return self.check_query(query) if query else []

    def _with_removals(self, syntax: tree.Query, found: list[Diagnostic]) -> list[Diagnostic]:
        """Offer to remove idle clauses, as a safe fix where the meaning is seen to stay."""
        text = syntax.text
        by_span = {
            place.clause.span: place
            for each in syntax.searches
            for place in places(each.chains, self.schema)
        }
        before = whole_meaning(text, self.schema)
        # Each proof reads the whole query again, so a long one gets a few at a time.
        proofs = min(_MOST_PROOFS, 1 + _REREADING // _MOST_PROOFS // len(text))
        for at, each in enumerate(found):
            place = by_span.get(each.span) if each.rule in _CURED_BY_REMOVAL else None
            if place and proofs and (edits := removal(place)):
                proofs -= 1
                after = whole_meaning(apply_edits(text, edits), self.schema)
                safe = before is not None and after == before
                found[at] = replace(each, fix=Fix("Remove it", edits, safe))
        return found

    def _fixed(self, passage: Passage, ignores: list[Ignore], unsafe: bool) -> Passage:
        """Fix in rounds, since each fix may change what the others should do."""
        found = _unsilenced(self._check_if_any(passage.query), ignores)
        for _ in range(min(_MOST_ROUNDS, 3 + _REREADING // (1 + len(passage.query)))):
            fixes = [each.fix for each in found if each.fix and (each.fix.safe or unsafe)]
            for fix in self._together(passage.query, fixes) + fixes[:_MOST_PROOFS]:
                if fixed := apply_fix(passage, fix):
                    left = _unsilenced(self.check_query(fixed.query), ignores)
                    if not any(problem.rule in ALWAYS for problem in left):
                        passage, found = fixed, left
                        break
            else:
                break
        return passage

    def _together(self, text: str, fixes: list[Fix]) -> list[Fix]:
        """The safe fixes as one, if they are still safe so."""
        safe = [fix.edits for fix in fixes if fix.safe]
        if len(safe) < 2 or (before := whole_meaning(text, self.schema)) is None:
            return []
        edits = compatible(safe)
        kept = whole_meaning(apply_edits(text, edits), self.schema) == before
        return [Fix("", tuple(edits), True)] if kept else []

    @cached_property
    def _applied(self) -> frozenset[str]:
        """The rules that are run, so that ignoring one that finds nothing is needless."""
        from laurus_dsl.lint.catalog import RAW_RULES, RULES, SYNTAX_RULES

        idle = set() if self._target else {rule.name for rule in RAW_RULES}
        names = RULES if self.schema else (rule.name for rule in SYNTAX_RULES)
        return frozenset(name for name in names if self.is_enabled(name) and name not in idle)


def _searches(typed: q.TypedQuery) -> list[q.Node | None]:
    stages = typed.pipeline.stages if typed.pipeline else ()
    return [typed.lexical, *(stage.query for stage in stages if isinstance(stage, Where))]


def _comment_faults(ignores: list[Ignore], applied: frozenset[str] | None) -> Iterator[Finding]:
    from laurus_dsl.lint.catalog import no_such_rule  # Only files with comments load every rule.

    for ignore in ignores:
        yield from (Finding(ignore.comment, each) for each in ignore.faults(applied, no_such_rule))


def unreadable(error: NotUtf8) -> Finding:
    message, _, hint = str(error).partition(". ")
    fault = Diagnostic("syntax-error", "error", Span(0, 0), message, (hint,))
    return Finding(Passage(error.line, ""), fault)


def apply_fix(passage: Passage, fix: Fix) -> Passage | None:
    """The passage with a fix applied, or None if that would damage its comments or layout."""
    query = passage.query
    indent = query[: len(query) - len(query.lstrip())]
    fixed = indent + apply_edits(query, fix.edits).lstrip()
    return None if fixed == query else passage.rewritten(fixed)


def _without_noise(found: list[Diagnostic], problems: list[Diagnostic]) -> list[Diagnostic]:
    """The checker's problems and the linter's findings, less those that follow from another."""
    # These two make a clause optional or required against appearances, and say so themselves.
    if any(each.rule == "required-in-or" or PARTLY_DROPPED in each.hints for each in problems):
        found = [each for each in found if each.rule != logic.OPTIONAL_CLAUSE.name]
    contradictions = [each for each in found if each.rule == logic.NEVER_MATCHES.name]
    return merged(problems, [each for each in found if each not in contradictions]) + contradictions


def _unsilenced(found: list[Diagnostic], ignores: list[Ignore]) -> list[Diagnostic]:
    return [
        each
        for each in found
        if each.rule in ALWAYS or not any(ignore.silences(each.rule) for ignore in ignores)
    ]
