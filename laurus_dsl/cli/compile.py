"""`laurus-dsl compile`."""

import argparse
import sys

from laurus_dsl.cli.options import add_index_options, optional_index
from laurus_dsl.cli.parser import Parser
from laurus_dsl.cli.query_options import add_query_options, read_request
from laurus_dsl.compiler import Compiled, Compiler
from laurus_dsl.display.problems import print_diagnostics
from laurus_dsl.display.records import print_json
from laurus_dsl.errors import UsageError
from laurus_dsl.schema.model import Schema


def configure(parser: Parser) -> None:
    add_query_options(parser)
    add_index_options(parser, schema=True)


def compile_without_index(args: argparse.Namespace) -> Compiled:
    embedded = [assignment.partition("=")[0] for assignment in args.embedder]
    compiler = Compiler(Schema.from_file(args.schema), embedded)
    return compiler.compile(read_request(args))


def run(args: argparse.Namespace) -> int:
    if args.schema:
        compiled = compile_without_index(args)
    elif index := optional_index(args):
        with index:
            compiled = index.compile(read_request(args))
    else:
        raise UsageError("Name a schema: --schema FILE, --index-dir DIR, --endpoint URL or --demo.")
    request = compiled.request_json()
    print_diagnostics(args.query, compiled.diagnostics)
    if not compiled.plan.is_one_request:
        note = "note: alone, this request may not give the exact answer; `explain` lists the steps."
        print(note, file=sys.stderr)
    print_json(request)
    return 0
