"""Running rules on each clause of a query."""

import re
from collections.abc import Sequence
from functools import cache

from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics.mistakes import geo, operators, words
from laurus_dsl.semantics.mistakes.rule import ClauseRule, places
from laurus_dsl.syntax import tree

_MOST_FINDINGS = 100
_compiled = cache(re.compile)


class RuleSet:
    def __init__(self, *rules: ClauseRule) -> None:
        self.rules = rules
        #: A quick test, which most queries fail: whether any of the rules might fire.
        self.has_sign = re.compile("|".join(rule.sign for rule in rules)).search

    def suspected(self, text: str) -> list[ClauseRule]:
        signed = (each for each in self.rules if _compiled(each.sign).search(text))
        return [each for each in signed if _compiled(each.narrowed).search(text)]

    def find(self, query: tree.Query, schema: Schema | None) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        suspected = self.suspected(query.text)
        for place in places(query.chains, schema) if suspected else ():
            found += filter(
                None, (each.inspect(each.rule, place, query.text) for each in suspected)
            )
            if len(found) >= _MOST_FINDINGS:
                break
        return found


COMPILER_RULES = RuleSet(
    operators.lowercase_not,
    operators.not_in_sentence,
    operators.sql_syntax,
    words.regex_like,
    words.wildcard_in_phrase,
    words.wildcard_in_field,
    words.minus_in_value,
    words.comma_in_value,
    words.single_quotes,
    words.bad_escape,
    words.invisible_character,
    geo.geo3d_degrees,
    geo.radius_in_km,
)
#: These are about saved queries rather than about what one finds.
LINTER_RULES = RuleSet(operators.trailing_comment, words.leading_wildcard)
MISREADINGS = frozenset(
    each.rule.name for each in (*COMPILER_RULES.rules, *LINTER_RULES.rules) if each.misread
)


def merged(problems: Sequence[Diagnostic], mistakes: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Both, less what follows from another: a misreading explains the warnings that it overlaps."""
    causes = [each.span for each in mistakes if each.rule in MISREADINGS]
    kept = [
        each
        for each in problems
        if each.severity == "error" or not any(map(each.span.overlaps, causes))
    ]
    taken = [each.span for each in problems if each.rule != operators.MIXED_AND_OR.name]
    return kept + [
        each
        for each in mistakes
        if each.rule in MISREADINGS or not any(map(each.span.overlaps, taken))
    ]
