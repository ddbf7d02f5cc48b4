"""`laurus-dsl check`: lint query files."""

import argparse
import atexit
import gc
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module

from laurus_dsl.cli.lint_options import Setup, add_lint_options, add_path_options, file_name
from laurus_dsl.diagnostics import counted
from laurus_dsl.lint.linter import Finding, Linter
from laurus_dsl.lint.paths import query_files
from laurus_dsl.lint.reports import FORMATS
from laurus_dsl.syntax.files import NotUtf8, open_queries, read_passages, split_lines

_MOST_JOBS = 4
_NO_SCHEMA = (
    "No schema was given, so fields, their types and stop words were not checked. "
    "Name one with --schema, --endpoint or --index-dir."
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_path_options(parser)
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    parser.add_argument(
        "--fail-on-warnings", "--strict", action="store_true", help="exit with 1 on warnings too"
    )
    parser.add_argument("--quiet", "-q", action="store_true", help="print only the findings")
    parser.add_argument(
        "--jobs",
        "-j",
        type=int,
        default=min(os.cpu_count() or 1, _MOST_JOBS),
        metavar="N",
        help=f"processes for a long file (default: one a core, at most {_MOST_JOBS})",
    )
    fixes = parser.add_argument_group("fixes")
    fixes.add_argument("--fix", action="store_true", help="apply the fixes that keep the meaning")
    fixes.add_argument("--diff", action="store_true", help="show the fixes, and change nothing")
    fixes.add_argument("--unsafe-fixes", action="store_true", help="include those that change it")
    add_lint_options(parser)


def run(args: argparse.Namespace) -> int:
    # Python's last garbage collection would add a tenth to the time of a short check.
    atexit.register(gc.freeze)
    _import_lark_without_regex()
    setup = Setup(args)
    paths = query_files(args.paths, setup.projects, rewriting=args.fix or args.diff)
    # Every configuration and schema is read first, so that a fault in one leaves no half report.
    linters = {path: setup.linter(file_name(path, args)) for path in paths}
    check = _Check(args, setup)
    # Standard output is taken if a diff, or standard input with its fixes, goes there.
    taken = args.diff or (args.fix and "-" in paths)
    FORMATS[args.format](check.findings(linters), sys.stderr if taken else sys.stdout)
    if not args.quiet:
        sys.stdout.flush()
        if any(linter.schema is None for linter in linters.values()):
            print(_NO_SCHEMA, file=sys.stderr)
        print(check.summary(len(paths)), file=sys.stderr)
    return int(check.failed)


def _import_lark_without_regex() -> None:
    """lark imports `regex` if it can, for an option that we do not use: a tenth of a check."""
    if "regex" not in sys.modules:
        sys.modules["regex"] = None  # type: ignore[assignment]
        try:
            import_module("lark")
        finally:
            del sys.modules["regex"]


class _Check:
    def __init__(self, args: argparse.Namespace, setup: Setup) -> None:
        self.args, self.setup = args, setup
        self.tally: Counter[str] = Counter()
        self.failed = False

    def findings(self, linters: dict[str, Linter]) -> Iterator[tuple[str, Finding]]:
        args, tally = self.args, self.tally
        for path, linter in linters.items():
            name = file_name(path, args)
            strict = args.fail_on_warnings or self.setup.projects.of(name).config.fail_on_warnings
            with open_queries(path) as file:
                lines = self.fixed(path, file.read(), linter) if args.fix or args.diff else file
                for finding in linter.check_passages(read_passages(lines), args.jobs):
                    found = finding.diagnostic
                    tally[found.severity] += 1
                    if found.fix:
                        tally["safe" if found.fix.safe else "unsafe"] += 1
                    self.failed = self.failed or strict or found.severity == "error"
                    yield name, finding

    def fixed(self, path: str, text: str, linter: Linter) -> Iterable[str]:
        """Make or show a file's fixes, and give the lines that are then left to check."""
        from laurus_dsl.lint import rewriting

        changes = [(text, text)]
        with suppress(NotUtf8):  # It is reported as a finding.
            passages = read_passages(split_lines(text))
            changes = list(linter.fix_passages(passages, unsafe=self.args.unsafe_fixes))
        count = rewriting.count_changes(changes)
        self.tally["changed"] += count
        if self.args.diff:
            rewriting.write_out("".join(rewriting.diff(file_name(path, self.args), changes)))
            self.failed = self.failed or count > 0
        elif path == "-":
            rewriting.write_out(rewriting.result(changes))
        elif count:
            rewriting.save(path, changes)
        return split_lines(rewriting.result(changes))

    def summary(self, files: int) -> str:
        tally = self.tally
        counts = [counted(tally[kind], kind) for kind in ("error", "warning") if tally[kind]]
        parts = [f"{' and '.join(counts) or 'No findings'} in {counted(files, 'file')}."]
        if tally["changed"]:
            done = "Would fix" if self.args.diff else "Fixed"
            parts.insert(0, f"{done} {counted(tally['changed'], 'query', 'queries')}.")
        if tally["safe"] and not (self.args.fix or self.args.diff):
            parts.append(f"--fix cures {tally['safe']:,}.")
        if tally["unsafe"] and not self.args.unsafe_fixes:
            parts.append(f"--diff --unsafe-fixes shows a guess at {tally['unsafe']:,}.")
        return " ".join(parts)
