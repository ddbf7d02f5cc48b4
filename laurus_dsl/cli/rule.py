"""`laurus-dsl rule`: explain the lint rules."""

import argparse

from laurus_dsl.lint import reference
from laurus_dsl.lint.catalog import RULES, require_rules


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("name", nargs="?", metavar="NAME", help="a rule; without one, list them")
    which.add_argument("--markdown", action="store_true", help="print the whole reference")


def run(args: argparse.Namespace) -> int:
    if args.markdown:
        print(reference.markdown(), end="")
    elif args.name is None:
        print(*reference.listing(), sep="\n")
    else:
        require_rules([args.name])
        print(args.name, reference.describe(RULES[args.name]), sep="\n\n")
    return 0
