"""The rules of `--target raw`, which belong to the engine."""

from laurus_dsl.semantics.mistakes.rule import TargetRules


def raw_target() -> TargetRules:
    from laurus_dsl.lint.raw import TARGET  # An ordinary check never loads the engine's code.

    return TARGET
