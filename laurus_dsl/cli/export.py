"""`laurus-dsl export`."""

import argparse

from laurus_dsl.cli.options import add_index_options, required_index
from laurus_dsl.cli.parser import Parser
from laurus_dsl.cli.query_options import add_query_options, read_request
from laurus_dsl.exporting.export import export
from laurus_dsl.exporting.formats import FORMATS
from laurus_dsl.plan.columns import names_in


def configure(parser: Parser) -> None:
    add_query_options(parser, "-o", paging=False)
    add_index_options(parser)
    output = parser.add_argument_group("output")
    output.add_argument("-o", "--output", metavar="FILE", help="replaced only once all is written")
    output.add_argument(
        "--format", choices=FORMATS, help="default: the file's extension, or else jsonl"
    )
    output.add_argument("--fields", type=names_in, metavar="A,B", help="write only these fields")


def run(args: argparse.Namespace) -> int:
    request = read_request(args)
    path = None if args.output == "-" else args.output
    with required_index(args) as index:
        export(index, request, path, args.format)
    return 0
