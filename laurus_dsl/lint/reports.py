"""Findings in each output format. Every one is written as the findings come."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TextIO

from laurus_dsl.diagnostics import Diagnostic, apply_edits
from laurus_dsl.display.problems import diagnostic_lines, print_styled, printable
from laurus_dsl.lint.linter import Finding

#: Findings, each with the name of its file.
type Findings = Iterable[tuple[str, Finding]]


def _region(finding: Finding) -> tuple[int, int, int, int]:
    start, end = finding.diagnostic.span
    return *finding.passage.position(start), *finding.passage.position(end)


def _lines(name: str, finding: Finding) -> Iterator[tuple[str, str]]:
    passage, found = finding
    line, column = passage.position(found.span.start)
    return diagnostic_lines(passage.query, found, f"{name}:{line}:{column}: ")


def full_message(found: Diagnostic) -> str:
    return " ".join((f"{found.message}.", *found.hints))


def _text(findings: Findings, out: TextIO) -> None:
    print_styled(
        (line for each in findings for line in (*_lines(*each), ("", ""))), stderr=out is sys.stderr
    )


def _concise(findings: Findings, out: TextIO) -> None:
    print_styled((next(_lines(*each)) for each in findings), stderr=out is sys.stderr)


def _github(findings: Findings, out: TextIO) -> None:
    for name, finding in findings:
        line, column, end_line, end_column = _region(finding)
        where = f"line={line},endLine={end_line}"
        if line == end_line:  # GitHub takes columns only within one line.
            where += f",col={column},endColumn={end_column}"
        file = printable(name).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
        message = printable(full_message(finding.diagnostic)).replace("%", "%25")
        rule, severity = finding.diagnostic.rule, finding.diagnostic.severity
        out.write(f"::{severity} title=laurus-dsl ({rule}),file={file},{where}::{message}\n")


def _write_list(items: Iterable[object], out: TextIO) -> None:
    import json

    separator = "["
    for item in items:
        out.write(f"{separator}\n  {json.dumps(item)}")
        separator = ","
    out.write("[]" if separator == "[" else "\n]")


def _json(findings: Findings, out: TextIO) -> None:
    _write_list((_json_entry(*each) for each in findings), out)
    out.write("\n")


def _json_entry(name: str, finding: Finding) -> dict[str, Any]:
    passage, found = finding
    fix = found.fix
    return {
        "file": name,
        **dict(zip(("line", "column", "end_line", "end_column"), _region(finding), strict=True)),
        "rule": found.rule,
        "severity": found.severity,
        "message": found.message,
        "hints": found.hints,
        "fix": fix
        and {"title": fix.title, "safe": fix.safe, "query": apply_edits(passage.query, fix.edits)},
    }


def _sarif(findings: Findings, out: TextIO) -> None:
    import json
    from importlib.metadata import version

    from laurus_dsl.lint.catalog import RULES

    rules = [
        {
            "id": rule.name,
            "shortDescription": _sarif_message(rule.summary),
            "fullDescription": _sarif_message(rule.explanation),
            "help": _sarif_message(
                f"{rule.explanation}\nReported: {rule.bad}\nInstead: {rule.good}"
            ),
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in RULES.values()
    ]
    driver = {"name": "laurus-dsl", "version": version("laurus-dsl"), "rules": rules}
    out.write(
        '{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", '
        f'"runs": [{{"tool": {json.dumps({"driver": driver})}, '
        '"columnKind": "unicodeCodePoints", "results": '
    )
    _write_list((_sarif_result(*each) for each in findings), out)
    out.write("}]}\n")


def _sarif_message(text: str) -> dict[str, str]:
    """SARIF reads `{0}` as a placeholder and `[a](b)` as a link. Only the first has an escape."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _sarif_result(name: str, finding: Finding) -> dict[str, Any]:
    from pathlib import Path
    from urllib.parse import quote

    path = Path(os.path.abspath(name))
    if path.is_relative_to(Path.cwd()):
        uri = quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
    else:
        uri = path.as_uri()
    keys = ("startLine", "startColumn", "endLine", "endColumn")
    region = dict(zip(keys, _region(finding), strict=True))
    return {
        "ruleId": finding.diagnostic.rule,
        "level": finding.diagnostic.severity,
        "message": _sarif_message(full_message(finding.diagnostic)),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }


FORMATS: Mapping[str, Callable[[Findings, TextIO], None]] = {
    "text": _text,
    "concise": _concise,
    "json": _json,
    "github": _github,
    "sarif": _sarif,
}
