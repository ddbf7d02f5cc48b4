"""Comments that silence rules: `# laurus-dsl: ignore[rule, …]` and `ignore-file[…]`."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.semantics.mistakes.rule import Rule
from laurus_dsl.syntax.files import Passage

UNUSED_IGNORE = Rule(
    "unused-ignore",
    "An ignore comment silences nothing",
    "The query no longer breaks the rule, the rule's name is misspelled, or the comment is "
    "malformed. Left in place, it could hide the next real finding.",
    "# laurus-dsl: ignore[leading-wildcard]\ntitle:java*",
    "# laurus-dsl: ignore[leading-wildcard]\ntitle:*script",
)
_COMMENT = r"\s*(#\s*laurus-dsl\s*:\s*ignore(-file)?\s*(?:\[([^\]]*)\]|$)?)"


class Ignore(Struct):
    #: The comment's line as a passage of its own, and the directive's place in it.
    comment: Passage
    span: Span
    #: Empty for every rule; None if the comment is malformed.
    rules: list[str] | None
    whole_file: bool
    used: set[str] = set()

    def silences(self, rule: str) -> bool:
        if self.rules is None or (self.rules and rule not in self.rules):
            return False
        self.used.add(rule)
        return True

    def faults(
        self, applied: frozenset[str] | None, no_such_rule: Callable[[str], tuple[str, str] | None]
    ) -> Iterator[Diagnostic]:
        """What is wrong with the comment. `applied` names the rules that were run."""
        if self.rules is None:
            hint = "Write `# laurus-dsl: ignore[rule-name, other-rule]`."
            yield UNUSED_IGNORE.at(self.span, "This ignore comment is malformed", hint)
        elif not (self.rules or self.used or self.whole_file) and applied is not None:
            yield UNUSED_IGNORE.at(self.span, "There is nothing to ignore here", "Remove it.")
        for rule in self.rules or ():
            if fault := no_such_rule(rule):
                yield UNUSED_IGNORE.at(self.span, *fault)
            elif rule not in self.used and rule in (applied or ()) and not self.whole_file:
                message = f"There is no {quoted(rule)} finding to ignore here"
                yield UNUSED_IGNORE.at(self.span, message, "Remove it.")


def _ignores_in(passage: Passage) -> Iterator[Ignore]:
    for line, comment in passage.comments():
        if found := re.match(_COMMENT, comment):
            rules = (found[3] or "").replace(",", " ").split()
            well_formed = bool(rules) or (found[3] is None and found.end() == len(comment))
            yield Ignore(
                Passage(line, comment, comment),
                Span(*found.span(1)),
                rules if well_formed else None,
                bool(found[2]),
            )


#: A passage, all the ignore comments in force on it, and those among them that are its own.
type Covered = tuple[Passage, list[Ignore], list[Ignore]]


def under_ignores(passages: Iterable[Passage]) -> Iterator[Covered]:
    standing: list[Ignore] = []
    pending: list[Ignore] = []
    none: list[Ignore] = []
    for passage in passages:
        if "laurus-dsl" in passage.source:
            pending += _ignores_in(passage)
        if not passage.query:
            yield passage, none, none
        elif pending:
            yield passage, pending + standing, pending
            standing, pending = standing + [each for each in pending if each.whole_file], []
        else:
            yield passage, standing, none
    if pending:
        yield Passage(0, ""), pending, pending
