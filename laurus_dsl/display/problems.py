"""Diagnostics and errors for people: the query, with carets under the fault."""

import sys
from collections.abc import Iterable, Iterator

from laurus_dsl.diagnostics import Diagnostic, Span, closest, quoted
from laurus_dsl.errors import LaurusError, QueryError

_CONTEXT = 36
_LONGEST_FAULT = 60
_STYLES = {"error": "bold red", "warning": "bold yellow"}


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a terminal shows it and obeys none."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in "\u3000\xa0\u200c\u200d" else ascii(char)[1:-1]
        for char in text
    )


def suggestion(word: str, choices: Iterable[str], otherwise: str) -> str:
    meant = closest(word, choices)
    return f"Did you mean {quoted(meant)}?" if meant else otherwise


def listed(names: Iterable[str], most: int = 12) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if shown[most:] else "")


def text_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def excerpt(text: str, span: Span) -> tuple[str, str]:
    """A bounded piece of the line that holds `span`, and the carets to print below it."""
    start, end = span
    before = text[max(0, start - _CONTEXT - 1) : start].rpartition("\n")[2]
    rest = text[start : start + _LONGEST_FAULT + _CONTEXT + 1].partition("\n")[0].rstrip("\r")
    length = min(end - start, _LONGEST_FAULT)
    fault, after = rest[:length], rest[length:]
    if len(before) > _CONTEXT:
        before = "…" + before[-_CONTEXT:]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT] + "…"
    before, fault, after = (printable(part.replace("\t", " ")) for part in (before, fault, after))
    return before + fault + after, " " * text_width(before) + "^" * max(1, text_width(fault))


def diagnostic_lines(text: str, found: Diagnostic, where: str = "") -> Iterator[tuple[str, str]]:
    """Each line of a diagnostic's report with its style. `where` is a prefix such as a path."""
    style = _STYLES[found.severity]
    yield printable(f"{where}{found.severity}[{found.rule}]: {found.message}"), style
    line, carets = excerpt(text, found.span)
    yield f"  {line}", ""
    yield f"  {carets}", style
    for hint in found.hints:
        yield f"  hint: {printable(hint)}", "cyan"


def print_styled(lines: Iterable[tuple[str, str]], *, stderr: bool = True) -> None:
    stream = sys.stderr if stderr else sys.stdout
    if not stream.isatty():
        stream.writelines(f"{line}\n" for line, _ in lines)
        return
    from rich.console import Console  # Only terminals pay for this import.

    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    for line, style in lines:
        console.print(line, style=style)


def print_lines(lines: Iterable[str], style: str = "", *, stderr: bool = True) -> None:
    print_styled(((printable(line), style) for line in lines), stderr=stderr)


def print_diagnostics(text: str, diagnostics: Iterable[Diagnostic]) -> None:
    print_styled(line for found in diagnostics for line in diagnostic_lines(text, found))


def print_error(error: LaurusError) -> None:
    if isinstance(error, QueryError):
        print_diagnostics(error.text, error.diagnostics)
    else:
        print_lines(f"error: {error}".split("\n"), "red")
