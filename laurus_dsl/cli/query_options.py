"""The options that go with a query."""

import argparse
import re
import sys
from typing import Any

import msgspec

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UsageError
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.syntax.limits import MAX_BYTES


def add_query_options(parser: argparse.ArgumentParser, *, paging: bool = True) -> None:
    """Without `paging`, the query may be left out, and then means every document."""
    optional: dict[str, Any] = {} if paging else {"nargs": "?", "default": "*"}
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
    parser.add_argument("--sort", metavar="FIELDS", help="such as -year,title")
    if paging:
        parser.add_argument("--limit", type=int, default=10, help="hits per page (default 10)")
        parser.add_argument("--offset", type=int, default=0, help="hits to skip")
        parser.add_argument("--fusion", help="rrf, weighted_sum, or either as JSON with settings")
        parser.add_argument(
            "--boost", action="append", default=[], metavar="FIELD=N", help="weigh a field"
        )
    take_leading_dashes(parser)


def take_leading_dashes(parser: argparse.ArgumentParser) -> None:
    """Let `-spam` and `--sort -year` be values. argparse has no public way to say so."""
    parse_optional = parser._parse_optional

    def only_known(argument: str) -> Any:
        is_value = re.match("-[^-]", argument) and argument not in parser._option_string_actions
        return None if is_value else parse_optional(argument)

    parser._parse_optional = only_known  # type: ignore[method-assign,assignment]


def _read_query(argument: str) -> str:
    return sys.stdin.read(MAX_BYTES + 1) if argument == "-" else argument


def query_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for `Index.search` or, without paging, for `Index.scan`."""
    settings = {"params": dict(map(read_param, args.param)), "sort": args.sort}
    if "limit" in args:
        boosts = dict(map(read_boost, args.boost))
        settings.update(
            limit=args.limit, offset=args.offset, fusion=args.fusion, field_boosts=boosts
        )
    return settings


def read_param(assignment: str) -> tuple[str, Any]:
    """Scalars stay text, so that `007` keeps its zeros; the field's type then reads them."""
    name, equals, value = assignment.partition("=")
    if not (name and equals):
        raise UsageError(f"A parameter is written NAME=VALUE, not {quoted(assignment)}.")
    try:
        is_json = value.startswith(("[", "{"))
        return name.removeprefix("$"), msgspec.json.decode(value) if is_json else value
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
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
