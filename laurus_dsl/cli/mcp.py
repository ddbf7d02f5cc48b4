"""`laurus-dsl mcp`: serve an index to a model."""

import argparse

from laurus_dsl.cli.options import add_index_options, named_index, named_synonyms
from laurus_dsl.embedding import named_embedders


def configure(parser: argparse.ArgumentParser) -> None:
    add_index_options(parser)
    parser.add_argument(
        "--read-only", action="store_true", help="leave out the tools that change the index"
    )


def run(args: argparse.Namespace) -> int:
    from laurus_dsl.mcp.server import build_server
    from laurus_dsl.mcp.session import Session
    from laurus_dsl.mcp.stdio import claim_standard_output, serve

    wire = claim_standard_output()  # Before opening the index, which may print.
    index = named_index(args)
    session = Session(
        index, index.embedders if index else named_embedders(args.embedder), named_synonyms(args)
    )
    serve(build_server(session, read_only=args.read_only), wire, session.close)
    return 0
