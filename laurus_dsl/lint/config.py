"""The `[tool.laurus-dsl]` table of pyproject.toml."""

import os
from fnmatch import fnmatchcase
from typing import Literal

import msgspec

from laurus_dsl.errors import UsageError
from laurus_dsl.nesting import NestingError, parse_toml

Target = Literal["compiled", "raw"]


class Config(msgspec.Struct, rename="kebab", forbid_unknown_fields=True):
    """Paths and patterns are relative to the directory of the pyproject.toml."""

    schema: str | None = None
    endpoint: str | None = None
    index_dir: str | None = None
    target: Target = "compiled"
    select: list[str] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: dict[str, list[str]] = msgspec.field(default_factory=dict)
    fail_on_warnings: bool = False
    include: list[str] | None = None
    exclude: tuple[str, ...] = ()


class Project(msgspec.Struct):
    root: str
    config: Config

    def matches(self, path: str, patterns: list[str] | tuple[str, ...]) -> bool:
        """Whether a pattern names the file or a directory above it, by path or by name."""
        if not patterns:
            return False
        parts = os.path.relpath(path, self.root).split(os.sep)
        names = (*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1)))
        for pattern in (each.removeprefix("./").rstrip("/") for each in patterns):
            if any(fnmatchcase(name, pattern.replace("**/", "*")) for name in names):
                return True
        return False

    def ignored_in(self, path: str) -> list[str]:
        by_pattern = self.config.per_file_ignores.items()
        return [rule for glob, rules in by_pattern if self.matches(path, [glob]) for rule in rules]


class Projects:
    """Finds the configuration of each file: the nearest above it, or else the working one's."""

    def __init__(self, named: str | None = None, *, isolated: bool = False) -> None:
        self._by_directory: dict[str, Project | None] = {}
        self._default = Project(os.getcwd(), Config())
        self._fixed = self._default if isolated else None
        if named:
            self._fixed = _read(named)
            if self._fixed is None:
                raise UsageError(f"{named} has no [tool.laurus-dsl] table.")

    def of(self, path: str) -> Project:
        return (
            self._fixed
            or self._nearest(os.path.dirname(os.path.abspath(path)))
            or self._nearest(self._default.root)
            or self._default
        )

    def _nearest(self, directory: str) -> Project | None:
        if directory not in self._by_directory:
            path, parent = os.path.join(directory, "pyproject.toml"), os.path.dirname(directory)
            project = _read(path) if os.path.isfile(path) else None
            if project is None and parent != directory:
                project = self._nearest(parent)
            self._by_directory[directory] = project
        return self._by_directory[directory]


def _read(path: str) -> Project | None:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
        # Most such files say nothing about us, and are not worth loading a TOML parser for.
        if "tool.laurus-dsl" not in text.replace('"', "") and "[tool]" not in text:
            return None
        tools = msgspec.convert(parse_toml(text).get("tool", {}), dict[str, object])
        if "laurus-dsl" not in tools:
            return None
        config = msgspec.convert(tools["laurus-dsl"], Config)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except msgspec.ValidationError as error:
        keys = ", ".join(Config.__struct_encode_fields__)
        raise UsageError(f"{path}, [tool.laurus-dsl]: {error}. The keys are {keys}.") from None
    except (msgspec.DecodeError, NestingError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    if sum(map(bool, (config.schema, config.endpoint, config.index_dir))) > 1:
        raise UsageError(f"{path}: give only one of `schema`, `endpoint` and `index-dir`.")
    return Project(os.path.dirname(os.path.abspath(path)), config)
