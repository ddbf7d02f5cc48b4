"""`laurus-dsl explain`."""

import argparse

from laurus_dsl.cli.compile import compile_without_index
from laurus_dsl.cli.options import add_index_options, required_index
from laurus_dsl.cli.parser import Parser
from laurus_dsl.cli.query_options import add_query_options, read_request
from laurus_dsl.display.explanation import explanation_lines
from laurus_dsl.display.problems import print_diagnostics
from laurus_dsl.display.records import print_json
from laurus_dsl.index.explain import explain


def configure(parser: Parser) -> None:
    add_query_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_index_options(parser, schema=True)


def run(args: argparse.Namespace) -> int:
    if args.schema:
        explanation = explain(compile_without_index(args))
    else:
        with required_index(args) as index:
            explanation = index.explain(read_request(args))
    print_diagnostics(args.query, explanation.diagnostics)
    if args.format == "json":
        print_json(explanation)
    else:
        print(*explanation_lines(explanation), sep="\n")
    return 0
