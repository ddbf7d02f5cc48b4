"""`laurus-dsl fmt`: tidy query files."""

import argparse
import sys

from laurus_dsl.cli.lint_options import add_config_options, add_path_options, file_name
from laurus_dsl.diagnostics import counted
from laurus_dsl.display.problems import printable
from laurus_dsl.lint import rewriting
from laurus_dsl.lint.config import Projects
from laurus_dsl.lint.paths import query_files
from laurus_dsl.lint.reports import FORMATS
from laurus_dsl.syntax.files import open_queries


def configure(parser: argparse.ArgumentParser) -> None:
    add_path_options(parser)
    parser.add_argument("--check", action="store_true", help="only list the untidy files")
    parser.add_argument("--diff", action="store_true", help="only show the changes")
    add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    paths = query_files(args.paths, Projects(args.config, isolated=args.isolated), rewriting=True)
    untidy = faulty = 0
    for path in paths:
        name = file_name(path, args)
        with open_queries(path) as file:
            text = file.read()
        changes, faults = rewriting.formatted(text)
        FORMATS["text"](((name, fault) for fault in faults), sys.stderr)
        changed = rewriting.count_changes(changes) > 0
        untidy, faulty = untidy + changed, faulty + len(faults)
        if args.diff:
            rewriting.write_out("".join(rewriting.diff(name, changes)))
        elif args.check:
            if changed:
                print(f"Would tidy {printable(name)}")
        elif path == "-":
            rewriting.write_out(rewriting.result(changes))
        elif changed:
            rewriting.save(path, changes)
    dry = args.check or args.diff
    if paths != ["-"]:
        sys.stdout.flush()
        done = "Would tidy" if dry else "Tidied"
        print(f"{done} {untidy:,} of {counted(len(paths), 'file')}.", file=sys.stderr)
    return int(bool(faulty or (dry and untidy)))
