"""The options that go with a query."""

import argparse
import sys
from typing import Any

from laurus_dsl.cli.parser import Parser
from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UsageError
from laurus_dsl.nesting import parse_json
from laurus_dsl.plan.request import RANKINGS, Request
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.syntax.limits import MAX_BYTES


def add_query(parser: Parser, *short_options: str, required: bool = True) -> None:
    """A query and its parameters. One that is left out means every document."""
    optional: dict[str, Any] = {} if required else {"nargs": "?", "default": "*"}
    parser.add_argument(
        "query", metavar="QUERY", type=_read_query, help="`-` reads standard input", **optional
    )
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="the value of $NAME: text, or JSON if it starts with [ or {",
    )
    parser.short_options = ("-h", *short_options)


def add_query_options(parser: Parser, *short_options: str, paging: bool = True) -> None:
    add_query(parser, *short_options, required=paging)
    parser.add_argument("--sort", metavar="FIELDS", help="such as -year,title")
    if paging:
        parser.add_argument(
            "--limit", type=int, default=10, help="per page (10 hits; a whole table)"
        )
        parser.add_argument("--offset", type=int, default=0, help="hits to skip")
        parser.add_argument("--fusion", help="rrf, weighted_sum, or either as JSON with settings")
        parser.add_argument(
            "--ranking", choices=RANKINGS, help="bm25 (the default), or the engine's own order"
        )
        parser.add_argument(
            "--boost", action="append", default=[], metavar="FIELD=N", help="weigh a field"
        )


def _read_query(argument: str) -> str:
    return sys.stdin.read(MAX_BYTES + 1) if argument == "-" else argument


def read_request(args: argparse.Namespace) -> Request:
    params, fields = dict(map(read_param, args.param)), getattr(args, "fields", None) or None
    if "limit" not in args:
        return Request(args.query, params, sort=args.sort, fields=fields)
    boosts = dict(map(read_boost, args.boost))
    options = args.sort, fields, args.fusion, boosts, args.ranking
    return Request(args.query, params, args.limit, args.offset, *options)


def read_param(assignment: str) -> tuple[str, Any]:
    """Scalars stay text, so that `007` keeps its zeros; the field's type then reads them."""
    name, equals, value = assignment.partition("=")
    if not (name and equals):
        raise UsageError(f"A parameter is written NAME=VALUE, not {quoted(assignment)}.")
    try:
        is_json = value.startswith(("[", "{"))
        return name.removeprefix("$"), parse_json(value) if is_json else value
    except ValueError as error:
        raise UsageError(
            f"The value of {quoted(name)} starts like JSON but is not: {error}. "
            'For text that starts with a bracket, write ["[text"].'
        ) from None


def read_boost(assignment: str) -> tuple[str, float]:
    name, _, value = assignment.rpartition("=")
    factor = as_number(value)
    if not name or factor is None:
        raise UsageError(f"A boost is written FIELD=NUMBER, not {quoted(assignment)}.")
    return name, factor
