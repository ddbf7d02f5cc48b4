"""The language server through pygls's client, on files of five-clause queries.

Each figure is the median of five, and follows an edit of the last query. Findings wait for a pause
of 50 ms in the typing.
"""

import statistics
import tempfile
from functools import partial
from pathlib import Path

from lsprotocol import types

from benchmarks.harness import Figure, duration, timed
from benchmarks.linter import write_queries
from tests.support.editor import Editor, editing

SIZES = (100, 1_000, 10_000)


def measure(editor: Editor, size: int) -> dict[str, float]:
    text = write_queries(editor.directory / "queries", size).read_text()
    end, options = types.Position(size, 2), types.FormattingOptions(4, True)
    requests = {
        "Completion": ("completion", types.CompletionParams, end),
        "Quick fixes": (
            "code_action",
            types.CodeActionParams,
            types.Range(end, end),
            types.CodeActionContext([]),
        ),
        "Colours": ("semantic_tokens_full", types.SemanticTokensParams),
        "Formatting": ("formatting", types.DocumentFormattingParams, options),
    }
    times = {"Open, to findings": [timed(partial(editor.open, text)) for _ in range(5)]}
    for turn in range(5):
        editor.change(f"{text}titel:a{turn}")
        times.setdefault("Edit, to findings", []).append(timed(editor.diagnostics))
        for place, (name, request) in enumerate(requests.items()):
            editor.change(f"{text}titel:b{turn}{place}")
            times.setdefault(name, []).append(timed(partial(editor.ask, *request)))
            editor.diagnostics()
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as directory, editing(Path(directory)) as editor:
        small, middle, large = (measure(editor, size) for size in SIZES)
    return [
        Figure(
            f"{name}, {SIZES[1]:,} queries",
            seconds,
            note=f"{SIZES[0]}: {duration(small[name])}. {SIZES[2]:,}: {duration(large[name])}",
        )
        for name, seconds in middle.items()
    ]
