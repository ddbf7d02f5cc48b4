"""`laurus-dsl lsp`: the language server."""

import argparse
from importlib.util import find_spec

from laurus_dsl.cli.lint_options import Setup, add_lint_options
from laurus_dsl.cli.streams import claim_standard_output
from laurus_dsl.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted, as many editors pass it")
    add_lint_options(parser)


def run(args: argparse.Namespace) -> int:
    if find_spec("pygls") is None:
        raise UsageError("The language server needs an extra: pip install 'laurus-dsl[lsp]'.")
    from laurus_dsl.lsp.server import create_server

    server = create_server(lambda path: Setup(args).linter(path))
    server.start_io(stdout=claim_standard_output())
    return server.exit_code
