"""The commands for settings, parameters and saved queries."""

import os
import re
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from laurus_dsl.cli.query_options import read_boost, read_param
from laurus_dsl.compiler import MAX_WINDOW
from laurus_dsl.deadline import require_seconds
from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import suggestion
from laurus_dsl.display.records import FORMATS
from laurus_dsl.display.summaries import print_table
from laurus_dsl.errors import UsageError
from laurus_dsl.plan.columns import field_named, names_in, read_sort
from laurus_dsl.plan.fusion import read_fusion
from laurus_dsl.plan.request import RANKINGS
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.syntax.parser import parse
from laurus_shell import reads
from laurus_shell.session import Session

#: The settings whose value is one of a few words.
CHOICES = {
    "format": FORMATS,
    "timing": ("on", "off"),
    "fusion": ("rrf", "weighted_sum"),
    "ranking": RANKINGS,
}
_name_and_value = re.compile(r"\$?([^\s=]*)\s*=?\s*(.*)", re.DOTALL).fullmatch


def _limit(session: Session, text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and 0 < int(text) <= MAX_WINDOW):
        raise UsageError(f"The limit is a number from 1 to {MAX_WINDOW:,}; `\\export` has none.")
    return int(text)


def _timeout(session: Session, text: str) -> float | None:
    require_seconds(seconds := as_number(text))
    return seconds


def _sort(session: Session, text: str) -> str:
    read_sort(text, session.connected().get_schema())
    return text


def _fields(session: Session, text: str) -> list[str] | None:
    schema = session.connected().get_schema()
    names = names_in(text if "," in text or text in schema.fields else text.split())
    return None if text == "*" else [field_named(schema, name, "show").name for name in names]


def _fusion(session: Session, text: str) -> str:
    read_fusion(text)
    return text


def _boosts(session: Session, text: str) -> dict[str, float]:
    boosts = dict(map(read_boost, text.replace(",", " ").split()))
    session.connected().compile("*", field_boosts=boosts)
    return boosts


def _choice(name: str, text: str) -> str:
    if text.lower() not in CHOICES[name]:
        raise UsageError(f"`{name}` is one of {', '.join(CHOICES[name])}, not {quoted(text)}.")
    return text.lower()


#: Each setting's reader, and what it does.
SETTINGS: dict[str, tuple[Callable[[Session, str], Any], str]] = {
    "limit": (_limit, "Hits on a page, such as 25"),
    "sort": (_sort, "Order by fields, such as -year,title"),
    "fields": (_fields, "Show only these, such as title,year"),
    "fusion": (_fusion, "rrf, weighted_sum, or either as JSON"),
    "boosts": (_boosts, "Weigh fields, such as title=2,body=0.5"),
    "ranking": (lambda _, text: _choice("ranking", text), "bm25, or the engine's own order"),
    "format": (lambda _, text: _choice("format", text), ", ".join(FORMATS)),
    "timing": (lambda _, text: _choice("timing", text) == "on", "Show how long a query takes"),
    "timeout": (_timeout, "Seconds that a search may take, such as 120"),
}


def _known_setting(name: str) -> str:
    if name not in SETTINGS:
        hint = suggestion(name, SETTINGS, f"They are {', '.join(SETTINGS)}.")
        raise UsageError(f"There is no setting {quoted(name)}. {hint}")
    return name


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        value = [f"{name}={boost:g}" for name, boost in value.items()]
    return (",".join(value) if isinstance(value, list) else str(value or "")) or "default"


def set_setting(session: Session, name: str | None = None, value: str = "") -> None:
    values = asdict(session.settings)
    if name is None:
        rows = [(each, _spelled(values[each]), job) for each, (_, job) in SETTINGS.items()]
        print_table(("setting", "value", "meaning"), rows, session.settings.format)
        return
    parts = _name_and_value(f"{name} {value}")
    assert parts
    name, value = _known_setting(parts[1]), parts[2].strip()
    if not value:
        session.reply(f"{name}: {_spelled(values[name])}")
        return
    _change(session, name, SETTINGS[name][0](session, value))


def unset_setting(session: Session, name: str) -> None:
    _change(session, name, asdict(session.defaults)[_known_setting(name)])


def toggle_timing(session: Session, value: str | None = None) -> None:
    set_setting(session, "timing", value or _spelled(not session.settings.timing))


def _change(session: Session, name: str, value: Any) -> None:
    setattr(session.settings, name, value)
    if name in ("sort", "fusion", "boosts", "ranking"):
        _restart_paging(session)
    session.remark(f"{name}: {_spelled(value)}")


def _restart_paging(session: Session) -> None:
    # In a new order, going on from the old page would skip some hits and repeat others.
    session.offset, session.next_offset = 0, 0


def set_param(session: Session, binding: str | None = None) -> None:
    if binding is None:
        rows = [(f"${n}", msgspec.json.encode(v).decode()) for n, v in session.params.items()]
        print_table(("parameter", "value"), rows, session.settings.format)
        return
    parts = _name_and_value(binding)
    if not (parts and (parts[2] or "=" in binding)):
        raise UsageError("Usage: \\param NAME=VALUE")
    name, session.params[name] = read_param(f"{parts[1]}={parts[2]}")
    _restart_paging(session)


def unset_param(session: Session, name: str) -> None:
    if name.removeprefix("$") not in session.params:
        raise UsageError(f"There is no parameter {quoted(name)}. `\\param` lists them.")
    del session.params[name.removeprefix("$")]


def save(session: Session, name: str, query: str | None = None) -> None:
    text = reads.query_or_last(session, query)
    index = session.index
    parse(text, index.schema.odd_names if index and index.exists else None)
    old = session.saved.put(name, text)
    session.reply(f"Saved {quoted(name)}." + (f" It was: {old}" if old not in (None, text) else ""))


def run_saved(session: Session, name: str) -> None:
    query = session.saved.get(name)
    session.remark(query)
    reads.search(session, query)


def list_saved(session: Session) -> None:
    print_table(("name", "query"), list(session.saved.all().items()), session.settings.format)


def forget(session: Session, name: str) -> None:
    session.reply(f"Forgot {quoted(name)}. It was: {session.saved.remove(name)}")


def edit(session: Session, name: str | None = None) -> None:
    """The edited text comes back at the prompt, to be looked over before it is run or saved."""
    import subprocess

    if not session.interactive:
        raise UsageError("`\\edit` works only at the prompt.")
    text = session.saved.get(name) if name else session.last_query or ""
    editor = os.getenv("VISUAL") or os.getenv("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory(prefix="laurus-") as directory:
        path = Path(directory, "query.laurus")
        path.write_text(text + "\n", "utf-8", "replace")
        try:
            subprocess.run([*shlex.split(editor), path], check=True)
            text = path.read_text("utf-8-sig", "replace")
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise UsageError(f"The editor {quoted(editor)} (EDITOR) failed: {error}") from None
    lines = [line for line in text.strip().split("\n") if not line.lstrip().startswith("#")]
    if any(lines):
        # Indented lines continue a statement.
        query = "\n".join(f"  {line.strip()}" for line in lines).lstrip()
        session.draft = f"\\save {name} {query}" if name else query
