"""`laurus-dsl delete`."""

import argparse
import sys

from laurus_dsl.cli.options import add_index_options, required_index
from laurus_dsl.cli.parser import Parser
from laurus_dsl.cli.query_options import add_query, read_param
from laurus_dsl.display.answers import confirm_and_delete
from laurus_dsl.plan.request import Request


def configure(parser: Parser) -> None:
    add_query(parser)
    add_index_options(parser)
    parser.add_argument("--yes", action="store_true", help="delete without asking")


def run(args: argparse.Namespace) -> int:
    request = Request(args.query, dict(map(read_param, args.param)))
    ask = _ask if sys.stdin.isatty() else None
    with required_index(args) as index:
        outcome = confirm_and_delete(index, request, sure=args.yes, ask=ask)
    print(outcome)  # Only now, since closing is what commits.
    return 0


def _ask(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
