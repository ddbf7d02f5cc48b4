"""`laurus-dsl load`."""

import argparse
import sys
from typing import Any

from laurus_dsl.cli.options import add_index_options, required_index
from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import print_lines
from laurus_dsl.display.progress import progress_bar
from laurus_dsl.display.records import print_json
from laurus_dsl.errors import UsageError
from laurus_dsl.loading import LoadOptions, load_files
from laurus_dsl.loading.load import stream_input
from laurus_dsl.schema.model import Schema


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="JSON Lines, JSON, GeoJSON, CSV, TSV, Parquet or Excel, or a folder of Markdown and "
        "text files; - for stdin",
    )
    add_index_options(parser, schema=True)
    add_load_options(parser)


def add_load_options(parser: argparse.ArgumentParser) -> None:
    ids = parser.add_argument_group("ids")
    source = ids.add_mutually_exclusive_group()
    source.add_argument("--id", metavar="NAME", help="the column of ids (default: id)")
    source.add_argument("--new-ids", action="store_true", help="give every row a random id")
    ids.add_argument(
        "--duplicates",
        choices=("refuse", "last", "chunks"),
        default="refuse",
        help="for rows that share an id: refuse them (default), keep the last, or keep all",
    )
    columns = parser.add_argument_group("columns")
    for option, shape, job in (
        ("--point", "FIELD=LAT,LON[,ALT]", "make a point from columns; altitude is in metres"),
        ("--embed", "FIELD=COLUMN,...", "fill a vector field from the text of columns"),
        ("--rename", "COLUMN=FIELD", "store a column under another name"),
        ("--skip", "COLUMN", "leave a column out"),
    ):
        columns.add_argument(option, action="append", default=[], metavar=shape, help=job)
    columns.add_argument(
        "--language", metavar="CODE", help="such as en or de: match every form of a word"
    )
    reading = parser.add_argument_group("reading")
    reading.add_argument("--format", metavar="EXTENSION", help="such as csv or jsonl.gz")
    reading.add_argument("--sheet", metavar="NAME", help="a workbook's sheet (default: the first)")
    reading.add_argument("--columns", metavar="A,B", help="the names for a table with no header")
    reading.add_argument(
        "--quotes", choices=("csv", "text"), help="in TSV: quotes enclose cells, or are text"
    )
    reading.add_argument(
        "--max-unpacked",
        type=int,
        default=LoadOptions().max_unpacked,
        metavar="MB",
        help="the most that a compressed file may unpack to (default: %(default)s)",
    )
    reading.add_argument(
        "--prune",
        action="store_true",
        help="delete the documents of a folder's files that are gone",
    )
    reading.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    reading.add_argument("--dates", choices=("dmy", "mdy"), help="the order of day and month")
    reading.add_argument("--encoding", default="utf-8-sig", help="default: UTF-8")
    reading.add_argument("--skip-bad-rows", action="store_true", help="store the good rows anyway")
    reading.add_argument(
        "--dry-run", action="store_true", help="check the file, print its schema, store nothing"
    )


def load_options(args: argparse.Namespace, schema: Schema | None = None) -> LoadOptions:
    """Each of the loader's options is the argument of its name, once these are read."""
    given: dict[str, Any] = vars(args) | {
        "schema": schema,
        "points": {name: text.split(",") for name, text in _pairs(args.point, "--point").items()},
        "embed": {name: text.split(",") for name, text in _pairs(args.embed, "--embed").items()},
        "rename": _pairs(args.rename, "--rename"),
        "columns": [name.strip() for name in args.columns.split(",")] if args.columns else (),
    }
    return LoadOptions(**{name: given[name] for name in LoadOptions.__struct_fields__})


def _pairs(given: list[str], option: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        key, _, value = (part.strip() for part in text.partition("="))
        if not (key and value):
            raise UsageError(f"{option} takes NAME=VALUE, not {quoted(text)}. See --help.")
        if pairs.setdefault(key, value) != value:
            raise UsageError(f"{option} names {quoted(key)} twice.")
    return pairs


def run(args: argparse.Namespace) -> int:
    options = load_options(args, Schema.from_file(args.schema) if args.schema else None)
    files = [
        stream_input(sys.stdin.buffer, "standard input") if name == "-" else name
        for name in args.files
    ]
    try:
        with required_index(args) as index, progress_bar() as progress:
            report = load_files(index, files, options, progress)
    except KeyboardInterrupt as interrupt:
        print_lines(getattr(interrupt, "__notes__", ()), "yellow")
        raise
    if args.demo:
        report.notes.append("Writes to the demo end with this command; --index-dir DIR keeps them.")
    print_lines(report.summary().split("\n"), stderr=options.dry_run)
    if options.dry_run and report.schema:
        print_json(report.schema.to_dict())
    return 0
