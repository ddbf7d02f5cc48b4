"""What `check`, `fmt` and `lsp` share: their options, and the linter that those give a file."""

import argparse
import os

from laurus_dsl.cli.options import add_index_options, named_schema
from laurus_dsl.lint.config import Project, Projects
from laurus_dsl.lint.linter import Linter
from laurus_dsl.schema.model import Schema

type _Source = tuple[str | None, str | None, str | None]


def add_path_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        default=["."],
        metavar="PATH",
        help="query files, directories (default: this one), or - for standard input",
    )
    parser.add_argument("--stdin-filename", metavar="NAME", help="the name of standard input")


def file_name(path: str, args: argparse.Namespace) -> str:
    return (args.stdin_filename or path) if path == "-" else path


def add_config_options(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--config", metavar="FILE", help="use this pyproject.toml for every file")
    where.add_argument("--isolated", action="store_true", help="ignore every pyproject.toml")


def add_lint_options(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    add_index_options(parser, schema=True)
    rules = parser.add_argument_group("rules")
    rules.add_argument(
        "--target",
        choices=("compiled", "raw"),
        help="raw: also report what laurus 0.13 would refuse or misread by itself",
    )
    for option, effect in (
        ("--select", "apply only these rules"),
        ("--extend-select", "apply these rules too"),
        ("--ignore", "leave these rules out"),
    ):
        rules.add_argument(option, action="extend", type=_names, metavar="RULES", help=effect)


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


class Setup:
    """Options come before the configuration, and that before the environment."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self.projects = Projects(args.config, isolated=args.isolated)
        self._schemas: dict[_Source, Schema | None] = {}

    def linter(self, path: str) -> Linter:
        args, project = self._args, self.projects.of(path)
        config = project.config
        select = config.select if args.select is None else args.select
        added = [
            *(config.extend_select if args.select is None else ()),
            *(args.extend_select or ()),
        ]
        chosen = {*(args.select or ()), *(args.extend_select or ())}
        ignore = [rule for rule in config.ignore if rule not in chosen]
        ignore += (*(args.ignore or ()), *project.ignored_in(path))
        if select or added or ignore:
            from laurus_dsl.lint.catalog import require_rules

            require_rules((*(select or ()), *added, *ignore))
        raw = (args.target or config.target) == "raw"
        schema = self._schema(project)
        return Linter(schema, select=select, extend_select=added, ignore=ignore, raw=raw)

    def _schema(self, project: Project) -> Schema | None:
        args, config = self._args, project.config
        source: _Source = (args.schema, args.endpoint, args.index_dir)
        if not (any(source) or args.demo):
            file, directory = (
                path and os.path.join(project.root, path)
                for path in (config.schema, config.index_dir)
            )
            source = (file, config.endpoint, directory)
        if source not in self._schemas:
            self._schemas[source] = self._load(*source)
        return self._schemas[source]

    def _load(self, file: str | None, endpoint: str | None, directory: str | None) -> Schema | None:
        if not (file or endpoint or directory or self._args.demo or os.getenv("LAURUS_ENDPOINT")):
            directory = os.getenv("LAURUS_INDEX_DIR")
        # Reading the index's own file is quick, and works while a server holds the directory.
        if (
            directory
            and not file
            and os.path.isfile(kept := os.path.join(directory, "schema.toml"))
        ):
            file = kept
        named = {"schema": file, "endpoint": endpoint, "index_dir": directory}
        origin = {"endpoint_is_from_file": endpoint != self._args.endpoint}
        return named_schema(argparse.Namespace(**{**vars(self._args), **named, **origin}))
