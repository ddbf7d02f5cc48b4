"""The `laurus-shell` command."""

import argparse
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress

from laurus_dsl.cli.main import exit_code_of
from laurus_dsl.cli.options import add_index_options, optional_index
from laurus_dsl.cli.parser import Parser
from laurus_dsl.display.answers import note
from laurus_dsl.display.records import FORMATS
from laurus_dsl.errors import LaurusError
from laurus_dsl.syntax.files import open_queries
from laurus_shell.session import Quit, Session
from laurus_shell.statements import read_statements, recognise, typed_statements


def main(argv: Sequence[str] | None = None) -> int:
    return exit_code_of(lambda: _run(_parse(argv)))


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(
        prog="laurus-shell",
        description="Search and change a laurus index. With -c, -f or piped input, run a script.",
    )
    parser.add_argument(
        "-c",
        "--command",
        dest="scripts",
        action="append",
        type=lambda text: (None, text),
        metavar="TEXT",
        help="run a query or a command; may be repeated",
    )
    parser.add_argument(
        "-f",
        "--file",
        dest="scripts",
        action="append",
        type=lambda path: (path, None),
        metavar="FILE",
        help="run a file of them; - for stdin",
    )
    parser.add_argument("--format", choices=FORMATS, default="table", help="default: table")
    parser.add_argument("--history", metavar="FILE", help="keep the history here (LAURUS_HISTORY)")
    parser.add_argument("--vi", action="store_true", help="edit with vi's keys")
    add_index_options(parser, schema=True)
    parser.short_options = ("-h", "-c", "-f")
    return parser.parse_args(argv)


def _leave(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


def _run(args: argparse.Namespace) -> int:
    # Being told to stop, or losing the terminal, still commits and unlocks the index.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _leave)
    interactive = not args.scripts and sys.stdin.isatty()
    with closing(Session(args, interactive=interactive)) as session, suppress(Quit):
        session.index = optional_index(args)
        if interactive:
            from laurus_shell.prompt import run_repl  # Scripts never load prompt_toolkit.

            run_repl(session)
            return 0
        for path, text in args.scripts or [("-", None)]:
            if path is None:
                _run_script(session, typed_statements(text), None)
                continue
            with open_queries(path) as file:
                _run_script(session, read_statements(file), "stdin" if path == "-" else path)
    return 0


def _run_script(session: Session, statements: Iterable[tuple[int, str]], name: str | None) -> None:
    for line, text in statements:
        try:
            recognise(text).run(session)
        except LaurusError:
            if name:
                note(f"Stopped at line {line} of {name}:", "")
            raise
        sys.stdout.flush()
