"""Every rule by name."""

from collections.abc import Iterable, Mapping

from laurus_dsl.diagnostics import closest, quoted
from laurus_dsl.engines import raw_target
from laurus_dsl.errors import UsageError
from laurus_dsl.lint import compiler_rules, logic
from laurus_dsl.lint.ignores import UNUSED_IGNORE
from laurus_dsl.semantics.mistakes.finder import COMPILER_RULES, LINTER_RULES
from laurus_dsl.semantics.mistakes.operators import MIXED_AND_OR
from laurus_dsl.semantics.mistakes.rule import Rule

_MISTAKES = (MIXED_AND_OR, *(each.rule for each in COMPILER_RULES.rules))
_ADVICE = tuple(each.rule for each in LINTER_RULES.rules)
#: The rules that need no schema.
SYNTAX_RULES = (*_MISTAKES, *_ADVICE)
LINT_RULES = (*SYNTAX_RULES, *logic.RULES, UNUSED_IGNORE)
RAW_RULES = raw_target().rules
SECTIONS: Mapping[str, tuple[Rule, ...]] = {
    "Likely mistakes": _MISTAKES,
    "Only in the linter": (*_ADVICE, *logic.RULES, UNUSED_IGNORE),
    "With `--target raw`": RAW_RULES,
    "From the compiler": tuple(rule for rule in compiler_rules.RULES if rule.params is None),
    "Only when a query is run": tuple(r for r in compiler_rules.RULES if r.params is not None),
}
RULES: Mapping[str, Rule] = {rule.name: rule for rules in SECTIONS.values() for rule in rules}


def no_such_rule(name: str) -> tuple[str, str] | None:
    """A message and a hint, unless `name` is a rule's."""
    if name in RULES:
        return None
    meant = closest(name, RULES)
    hint = f"Did you mean `{meant}`?" if meant else "`laurus-dsl rule` lists them."
    return f"There is no rule {quoted(name)}", hint


def require_rules(names: Iterable[str]) -> None:
    for name in names:
        if fault := no_such_rule(name):
            raise UsageError(". ".join(fault))
