"""Choose a subcommand, and turn its errors into a message and an exit code."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from laurus_dsl.cli.parser import Parser
from laurus_dsl.diagnostics import abridged
from laurus_dsl.errors import LaurusError

# Each has a module of its name with `configure(parser)` and `run(args) -> int`. Only the chosen
# one is imported, which keeps `check` quick to start.
COMMANDS = {
    "search": "Run a query",
    "explain": "Show how a query is understood and run",
    "compile": "Print a query's request to the engine as JSON",
    "export": "Write every match as JSON, CSV, Parquet or GeoJSON",
    "load": "Load data files or a folder of notes into an index",
    "delete": "Delete the matches of a query",
    "copy": "Copy an index to a directory, a server or a cluster",
    "check": "Lint query files",
    "fmt": "Tidy query files",
    "rule": "Explain a lint rule, or list them all",
    "mcp": "Serve the Model Context Protocol on standard input and output, or over HTTP",
    "lsp": "Serve the Language Server Protocol on standard input and output",
}


def main(argv: Sequence[str] | None = None) -> int:
    # Imports and rows make many objects and no cycles, so collecting often only costs time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    return exit_code_of(lambda: _dispatch(sys.argv[1:] if argv is None else argv))


def _dispatch(argv: Sequence[str]) -> int:
    parser = Parser(prog="laurus-dsl", description="Check, compile and run laurus queries.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    chosen = argv[0] if argv and argv[0] in COMMANDS else None
    for name in [chosen] if chosen else COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name] + ".")
        if chosen:
            module = import_module(f"laurus_dsl.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    code: int = args.run(args)
    return code


def exit_code_of(command: Callable[[], int]) -> int:
    """Run a whole program's work, reporting any error of ours on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack some characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = command()
        sys.stdout.flush()
        return code
    except LaurusError as error:
        from laurus_dsl.display.problems import print_error

        print_error(error)
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # The reader has gone, as `head` does, or the disk is full. Without this Python tries the
        # write again while it exits, and complains.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(abridged(f"error: {error}"), file=sys.stderr)
            return 2
        return 141
