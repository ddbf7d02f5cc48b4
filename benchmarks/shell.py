"""The shell as it is felt: a keystroke, the wait for the prompt, and an export."""

import os
import tempfile
import time
from argparse import Namespace
from functools import partial
from statistics import median, quantiles

import pexpect
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from benchmarks.harness import Figure, Vocabulary, cost, timed
from laurus_dsl import Schema, connect
from laurus_shell.assistant import Assistant
from laurus_shell.prompt import Editing
from laurus_shell.session import Session
from tests.support.programs import DSL, SHELL

_FORMS = (
    ({"Text": {}}, '"{word} {word}"~2'),
    ({"Text": {"analyzer": "keyword"}}, "({word} OR {word}*)"),
    ({"Integer": {}}, "[10 TO 200]"),
    ({"DateTime": {}}, ">now-7d"),
    ({"Geo3d": {}}, "geo3d_distance(wgs84(35.55, 139.78), 100km)"),
)
_DOCUMENTS = 20_000


def _keystrokes(title: str, *, misspelled: bool = False, default_fields: bool = True) -> Figure:
    """Every prefix of 500-character queries, through all that the prompt asks for after a key."""
    words = Vocabulary(1200)
    names = [f"{word}_{number}" for number, word in enumerate(words.words[:1000])]
    fields = {name: _FORMS[number % 5][0] for number, name in enumerate(names)}
    session = Session(Namespace(schema=None, format="table"), interactive=True)
    session.schema = Schema({"fields": fields, "default_fields": names[:15:5] * default_fields})
    values = [(word, 1) for word in words.words[:1000]]
    assistant = Assistant(session, lambda field, prefix: values)
    editing = Editing(assistant)

    def press(text: str) -> None:
        document = Document(text)
        editing.lex_document(document)
        editing.get_completions(document, CompleteEvent(text_inserted=True))
        assistant.toolbar(text, len(text))

    seconds = []
    for _ in range(5):
        clauses = []
        for number in words.random.sample(range(1000), 30):
            name = names[number][1:] if misspelled and number % 3 == 0 else names[number]
            value = _FORMS[number % 5][1].format(word=words.draw(1)[0])
            clauses.append(f"{name}:{value} {words.draw(1)[0] if number % 2 else 'AND'}")
        query = " ".join(clauses)[:500]
        seconds.append([timed(partial(press, query[:end])) for end in range(1, 501)])
    # The first query pays for imports and compiled patterns, which the shell loads ahead.
    settled = [each for query in seconds[1:] for each in query]
    slowest = quantiles(settled, n=100)[-1]
    note = f"median {median(settled) * 1000:.2f} ms"
    return Figure(f"keystroke p99, {title}", slowest, None, note)


def _first_prompt(title: str, directory: str, *options: str) -> Figure:
    environment = {**os.environ, "XDG_STATE_HOME": directory, "TERM": "xterm-256color"}
    seconds = []
    for _ in range(7):
        start = time.perf_counter()
        with pexpect.spawn(str(SHELL), list(options), cwd=directory, env=environment) as shell:
            shell.expect(">", timeout=120)
            seconds.append(time.perf_counter() - start)
            shell.sendeof()
            shell.expect(pexpect.EOF)
    wait = median(seconds)
    return Figure(f"first prompt, {title}", wait)


def _export(path: str, format: str) -> Figure:
    seconds = cost(DSL, "export", "--index-dir", path, "--format", format).seconds
    note = f"{_DOCUMENTS / seconds:,.0f} documents/s, start-up included"
    return Figure(f"export {_DOCUMENTS:,} documents as {format}", seconds, note=note)


def run() -> list[Figure]:
    figures = [
        _keystrokes("1,000 fields"),
        _keystrokes("a third of the fields misspelled", misspelled=True),
        _keystrokes("400 fields searched by default", default_fields=False),
    ]
    with tempfile.TemporaryDirectory() as directory:
        path, words = os.path.join(directory, "index"), Vocabulary(5000)
        with connect(path) as index:
            index.create_index(Schema({"fields": {"body": {"Text": {}}, "n": {"Integer": {}}}}))
            index.put_documents(
                (str(n), {"body": words.text(10, 30), "n": n}) for n in range(_DOCUMENTS)
            )
        return [
            *figures,
            _first_prompt("no index", directory),
            _first_prompt(f"{_DOCUMENTS:,} documents", directory, "--index-dir", path),
            _first_prompt("the demo", directory, "--demo"),
            _export(path, "jsonl"),
            _export(path, "csv"),
        ]
