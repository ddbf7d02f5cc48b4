"""`laurus-dsl search`."""

import argparse
from copy import replace

from laurus_dsl.cli.options import add_index_options, required_index
from laurus_dsl.cli.parser import Parser
from laurus_dsl.cli.query_options import add_query_options, read_request
from laurus_dsl.display.answers import (
    pipeline_of,
    show_count,
    show_search,
    show_table,
    show_value_counts,
)
from laurus_dsl.display.records import FORMATS
from laurus_dsl.plan.columns import names_in
from laurus_dsl.semantics.stages import Limit


def configure(parser: Parser) -> None:
    add_query_options(parser)
    parser.set_defaults(limit=None)
    add_index_options(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--format", choices=FORMATS, default="table", help="default: table")
    what = output.add_mutually_exclusive_group()
    what.add_argument("--fields", type=names_in, metavar="A,B", help="show only these fields")
    what.add_argument("--count", action="store_true", help="print the number of matches")
    what.add_argument(
        "--count-by", metavar="FIELD", help="count the matches by value; --limit says how many"
    )


def run(args: argparse.Namespace) -> int:
    is_paged = args.limit is not None or args.offset
    args.limit = 10 if args.limit is None else args.limit
    request = read_request(args)
    with required_index(args) as index:
        pipeline = pipeline_of(index, request)
        if args.count:
            show_count(index, request, args.format)
        elif args.count_by is not None:
            show_value_counts(index, args.count_by, request, args.format)
        elif pipeline.is_table:
            show_table(
                index, request if is_paged else replace(request, answer="table"), args.format
            )
        else:
            if pipeline.stages and isinstance(last := pipeline.stages[-1], Limit) and not is_paged:
                request = replace(request, limit=last.count)
            show_search(index, request, args.format)
    return 0
