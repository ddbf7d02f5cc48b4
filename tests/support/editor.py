"""`laurus-dsl lsp` as a subprocess, driven by pygls's client."""

import asyncio
import shutil
from contextlib import contextmanager
from pathlib import Path

from lsprotocol import types as t
from pygls.lsp.client import LanguageClient

from .programs import DSL

SCHEMA = Path(__file__).parents[2] / "examples/schemas/articles.toml"


class Client(LanguageClient):
    async def server_exit(self, server):
        self.outcome = server.returncode, await server.stderr.read()


class Editor:
    def __init__(self, directory, runner):
        self.directory, self.runner, self.count = directory, runner, 0
        self.client = client = Client("tests", "1")
        self.published, self.messages = asyncio.Queue(), []
        client.feature(t.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: self.published.put_nowait(p))
        client.feature(t.WINDOW_SHOW_MESSAGE)(lambda p: self.messages.append(p.message))
        self.wait(client.start_io, DSL, "lsp", "--stdio", cwd=directory)
        self.wait(client.initialize_async, t.InitializeParams(t.ClientCapabilities()))
        client.initialized(t.InitializedParams())

    def wait(self, call, *args, **options):
        async def bounded():
            return await asyncio.wait_for(call(*args, **options), 60)

        return self.runner.run(bounded())

    def diagnostics(self):
        while (found := self.wait(self.published.get)).uri != self.file.uri:
            pass
        return [(each.code, *corners(each.range)) for each in found.diagnostics]

    def open(self, text, folder=".", host=""):
        self.count += 1
        self.text = text
        uri = (self.directory / folder / f"{self.count}").as_uri()
        self.file = t.TextDocumentIdentifier(uri.replace("file://", f"file://{host}"))
        item = t.TextDocumentItem(self.file.uri, "laurus", 1, text)
        self.client.text_document_did_open(t.DidOpenTextDocumentParams(item))
        return self.diagnostics()

    def change(self, text):
        self.text = text
        edition = t.VersionedTextDocumentIdentifier(version=2, uri=self.file.uri)
        change = t.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(t.DidChangeTextDocumentParams(edition, [change]))

    def ask(self, request, params, *args, **options):
        call = getattr(self.client, f"text_document_{request}_async")
        return self.wait(call, params(self.file, *args, **options))

    def edited(self, edits):
        """Apply edits by UTF-16 positions, as an editor does."""
        lines = [line.encode("utf-16-le") for line in self.text.splitlines(keepends=True)]
        data = b"".join(lines)
        for edit in sorted(edits, key=lambda edit: corners(edit.range), reverse=True):
            start, end = (
                sum(map(len, lines[: at.line])) + 2 * at.character
                for at in (edit.range.start, edit.range.end)
            )
            data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
        return data.decode("utf-16-le")


def corners(where):
    return where.start.line, where.start.character, where.end.line, where.end.character


@contextmanager
def editing(directory, *, shutdown=True):
    """An editor on `directory`, which is configured with the example schema."""
    shutil.copy(SCHEMA, directory)
    (directory / "pyproject.toml").write_text('[tool.laurus-dsl]\nschema = "articles.toml"')
    with asyncio.Runner() as runner:
        editor = Editor(directory, runner)
        yield editor
        if shutdown:
            editor.wait(editor.client.shutdown_async, None)
        editor.client.exit(None)
        editor.wait(editor.client.stop)
        assert editor.client.outcome == (0 if shutdown else 1, b"")
