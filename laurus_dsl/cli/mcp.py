"""`laurus-dsl mcp`: serve an index to a model."""

import argparse
import os
from functools import partial

from laurus_dsl.cli.options import add_index_options, named_index, named_synonyms, required_index
from laurus_dsl.cli.streams import claim_standard_output
from laurus_dsl.embedding import named_embedders


def configure(parser: argparse.ArgumentParser) -> None:
    add_index_options(parser)
    parser.add_argument(
        "--read-only", action="store_true", help="leave out the tools that change the index"
    )
    parser.add_argument(
        "--http",
        nargs="?",
        const="8000",
        metavar="[HOST:]PORT",
        help="serve Streamable HTTP, by default on 127.0.0.1:8000; any host but a loopback "
        "address needs a token in LAURUS_MCP_TOKEN",
    )


def run(args: argparse.Namespace) -> int:
    from laurus_dsl.mcp import http, stdio
    from laurus_dsl.mcp.lifetime import run_until_stopped
    from laurus_dsl.mcp.server import build_server
    from laurus_dsl.mcp.session import Session

    if args.http is None:
        # Before opening the index, which may print.
        serve = partial(stdio.serve, wire=claim_standard_output())
        index = named_index(args)
    else:
        token = os.getenv("LAURUS_MCP_TOKEN") or None
        serve = partial(http.serve, listener=http.listen(args.http, token), token=token)
        index = required_index(args)
    embedders = index.embedders if index else named_embedders(args.embedder)
    session = Session(index, embedders, named_synonyms(args), args.timeout)
    server = build_server(session, read_only=args.read_only, shared=args.http is not None)
    run_until_stopped(partial(serve, server), session.close)
    return 0
