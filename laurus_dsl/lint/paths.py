"""Finding the query files among the paths that a command is given."""

import os
import re
from collections.abc import Iterable, Iterator

from laurus_dsl.errors import UsageError
from laurus_dsl.lint.config import Projects

SUFFIXES = (".laurus", ".lq", ".query", ".queries", ".txt")
_OTHER_TEXT = r"(?i).*(requirements|constraints)|readme|licen[cs]e|notice|robots\.|cmakelists"
_OTHER_DIRECTORIES = frozenset({"node_modules", "site-packages", "venv", "build", "dist"})


def query_files(paths: Iterable[str], projects: Projects, *, rewriting: bool = False) -> list[str]:
    """Each named file, `-` included, and the query files in each named directory."""
    found: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            inside = list(_walk(path, projects, rewriting))
            if not inside:
                raise UsageError(
                    f"There are no query files in {path}. Name them, end their names in .laurus, "
                    "or list them as `include` under [tool.laurus-dsl]."
                )
            found += inside
        elif path == "-" or os.path.exists(path):
            found.append(path)
        else:
            raise UsageError(f"Cannot read {path}: No such file or directory.")
    return list({os.path.abspath(path): path for path in found}.values())


def _walk(top: str, projects: Projects, rewriting: bool) -> Iterator[str]:
    # Across a whole project a .txt file is as likely to be prose, which must not be rewritten.
    wary = rewriting and any(os.path.exists(f"{top}/{mark}") for mark in (".git", "pyproject.toml"))
    for directory, below, names in os.walk(top, onerror=_refuse):
        below[:] = sorted(name for name in below if not _is_foreign(name))
        for name in sorted(names):
            path = os.path.normpath(os.path.join(directory, name))
            project = projects.of(path)
            if project.config.include is not None:
                wanted = project.matches(path, project.config.include)
            elif name.lower().endswith(".txt"):
                telling = "quer" in os.path.relpath(path, top).lower()
                wanted = not re.match(_OTHER_TEXT, name) and (telling or not wary)
            else:
                wanted = name.lower().endswith(SUFFIXES)
            excluded = name.startswith(".") or project.matches(path, project.config.exclude)
            if wanted and not excluded and os.path.isfile(path):
                yield path


def _is_foreign(directory: str) -> bool:
    return directory[0] == "." or directory.endswith(".egg-info") or directory in _OTHER_DIRECTORIES


def _refuse(error: OSError) -> None:
    raise UsageError(f"Cannot read {error.filename}: {error.strerror}.")
