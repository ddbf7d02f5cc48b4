"""The requests of the Language Server Protocol, answered by the linter and the editor package."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from laurus_dsl.diagnostics import Span
from laurus_dsl.editor.completion import complete
from laurus_dsl.editor.signatures import argument_at
from laurus_dsl.errors import LaurusError
from laurus_dsl.lint.linter import ALWAYS, Finding, Linter, apply_fix
from laurus_dsl.lint.reports import full_message
from laurus_dsl.lint.rewriting import formatted
from laurus_dsl.lsp.colours import LEGEND, Painter
from laurus_dsl.lsp.document import Document
from laurus_dsl.lsp.hover import hover
from laurus_dsl.syntax.files import NotUtf8, read_passages

_PAUSE = 0.05  # Keystrokes closer together than this are checked as one.
_REMEMBERED_QUERIES = 50_000
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_COMPLETION_KINDS = {
    "field": types.CompletionItemKind.Field,
    "operator": types.CompletionItemKind.Keyword,
    "function": types.CompletionItemKind.Function,
    "unit": types.CompletionItemKind.Unit,
    "parameter": types.CompletionItemKind.Variable,
}
_FIX_ALL = "source.fixAll.laurus-dsl"


class _Opened(NamedTuple):
    document: Document
    linter: Linter
    painter: Painter


class QueryServer(LanguageServer):
    """`linter_for` reads a path's configuration and schema afresh each time that it is called."""

    def __init__(self, linter_for: Callable[[str], Linter]) -> None:
        super().__init__("laurus-dsl", version("laurus-dsl"), types.TextDocumentSyncKind.Full)
        self._linter_for = linter_for
        #: What depends on each file's configuration and schema.
        self._configured: dict[str, tuple[Linter, Painter]] = {}
        self._documents: dict[str, Document] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._complaint = ""
        self.was_shut_down = False
        #: pygls works this out too, but `start_io` does not pass it on.
        self.exit_code = 0

    def opened(self, uri: str) -> _Opened:
        text = self.workspace.get_text_document(uri).source
        if uri not in self._documents or self._documents[uri].text != text:
            self._documents[uri] = Document(text, self.workspace.position_codec)
        if uri not in self._configured:
            linter = self._new_linter(uri)
            self._configured[uri] = linter, Painter(linter.schema)
        return _Opened(self._documents[uri], *self._configured[uri])

    def _new_linter(self, uri: str) -> Linter:
        try:
            linter = self._linter_for(_path_of(uri))
        except LaurusError as error:
            linter = Linter()
            if self._complaint != str(error):
                self._complaint = str(error)
                message = f"laurus-dsl: {error} Queries are checked without a schema for now."
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
        # A keystroke changes one query, and the findings on the others stand.
        linter.check_query = lru_cache(_REMEMBERED_QUERIES)(linter.check_query)  # type: ignore[method-assign]
        return linter

    def publish(self, uri: str) -> None:
        document, linter, _ = self.opened(uri)
        found = linter.check_passages(read_passages(document.lines))
        diagnostics = [_diagnostic(document, finding) for finding in found]
        edition = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, edition)
        )

    def publish_soon(self, uri: str) -> None:
        self._cancel(uri)
        self._timers[uri] = asyncio.get_running_loop().call_later(_PAUSE, self.publish, uri)

    def refresh(self) -> None:
        """Read the configuration and the schemas again."""
        self._configured.clear()
        for uri in self.workspace.text_documents:
            self.publish_soon(uri)

    def forget(self, uri: str) -> None:
        self._cancel(uri)
        self._configured.pop(uri, None)
        self._documents.pop(uri, None)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def stop_publishing(self) -> None:
        for uri in list(self._timers):
            self._cancel(uri)

    def _cancel(self, uri: str) -> None:
        if timer := self._timers.pop(uri, None):
            timer.cancel()


def _path_of(uri: str) -> str:
    """An unsaved buffer, or a file on another host, is configured as standard input is."""
    try:
        return str(Path.from_uri(uri))
    except ValueError:
        return "-"


def _diagnostic(document: Document, finding: Finding) -> types.Diagnostic:
    passage, found = finding
    return types.Diagnostic(
        document.range(passage, found.span),
        full_message(found),
        _SEVERITIES[found.severity],
        code=found.rule,
        source="laurus-dsl",
    )


def _initialized(ls: QueryServer, _: types.InitializedParams) -> None:
    workspace = ls.client_capabilities.workspace
    watching = workspace.did_change_watched_files if workspace else None
    if watching and watching.dynamic_registration:
        watchers = [types.FileSystemWatcher("**/*.{toml,json}")]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
        registration = types.Registration("laurus-dsl-schemas", method, options)
        ls.client_register_capability(types.RegistrationParams([registration]))


def _shutdown(ls: QueryServer, _: None) -> None:
    ls.was_shut_down = True
    ls.stop_publishing()


def _exit(ls: QueryServer, _: None) -> None:
    ls.exit_code = 0 if ls.was_shut_down else 1


def _did_open(ls: QueryServer, params: types.DidOpenTextDocumentParams) -> None:
    ls.publish(params.text_document.uri)


def _did_change(ls: QueryServer, params: types.DidChangeTextDocumentParams) -> None:
    ls.publish_soon(params.text_document.uri)


def _did_close(ls: QueryServer, params: types.DidCloseTextDocumentParams) -> None:
    ls.forget(params.text_document.uri)


def _did_save(ls: QueryServer, _: types.DidSaveTextDocumentParams) -> None:
    ls.refresh()


def _files_changed(ls: QueryServer, _: types.DidChangeWatchedFilesParams) -> None:
    ls.refresh()


def _completion(ls: QueryServer, params: types.CompletionParams) -> types.CompletionList:
    document, linter, _ = ls.opened(params.text_document.uri)
    items = []
    if found := document.query_at(params.position):
        passage, cursor = found
        for rank, each in enumerate(complete(passage.query, cursor, linter.schema)):
            edit = types.TextEdit(document.range(passage, Span(each.start, cursor)), each.text)
            items.append(
                types.CompletionItem(
                    each.label,
                    kind=_COMPLETION_KINDS.get(each.kind, types.CompletionItemKind.Value),
                    detail=each.detail,
                    sort_text=f"{rank:04}",
                    filter_text=each.text,
                    text_edit=edit,
                )
            )
    return types.CompletionList(is_incomplete=True, items=items)


def _hover(ls: QueryServer, params: types.HoverParams) -> types.Hover | None:
    document, linter, _ = ls.opened(params.text_document.uri)
    found = document.query_at(params.position)
    about = hover(found[0].query, found[1], linter.schema) if found else None
    if found is None or about is None:
        return None
    contents = types.MarkupContent(types.MarkupKind.PlainText, about[1])
    return types.Hover(contents, document.range(found[0], about[0]))


def _signature(ls: QueryServer, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
    found = ls.opened(params.text_document.uri).document.query_at(params.position)
    argument = argument_at(found[0].query, found[1]) if found else None
    if argument is None:
        return None
    function = argument.function
    parameters, position = [], len(function.name) + 1
    for name in function.parameters:
        parameters.append(types.ParameterInformation((position, position + len(name))))
        position += len(name) + 2
    signature = types.SignatureInformation(function.signature, function.summary, parameters)
    return types.SignatureHelp([signature], 0, argument.place)


def _formatting(ls: QueryServer, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    document = ls.opened(params.text_document.uri).document
    return list(document.edits(formatted(document.text)[0]))


def _code_actions(ls: QueryServer, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, only = params.text_document.uri, params.context.only
    document, linter, _ = ls.opened(uri)
    actions: list[types.CodeAction] = []
    if not only or "quickfix" in only:
        for finding in linter.check_passages(read_passages(document.lines)):
            if finding.passage.line - 1 > params.range.end.line:
                continue
            where = document.range(finding.passage, finding.diagnostic.span)
            if where.start <= params.range.end and params.range.start <= where.end:
                actions += _quick_fixes(uri, document, finding)
    if any(_FIX_ALL.startswith(kind) for kind in only or ()):
        with suppress(NotUtf8):
            edits = list(document.edits(linter.fix_passages(read_passages(document.lines))))
            edit = types.WorkspaceEdit({uri: edits})
            actions.append(types.CodeAction("Apply every safe fix", _FIX_ALL, edit=edit))
    return actions


def _quick_fixes(uri: str, document: Document, finding: Finding) -> Iterator[types.CodeAction]:
    passage, found = finding

    def action(title: str, edit: types.TextEdit, preferred: bool) -> types.CodeAction:
        return types.CodeAction(
            title,
            types.CodeActionKind.QuickFix,
            [_diagnostic(document, finding)],
            preferred,
            edit=types.WorkspaceEdit({uri: [edit]}),
        )

    if found.fix and (fixed := apply_fix(passage, found.fix)):
        yield action(found.fix.title, document.replacement(passage, fixed.source), True)
    if found.rule not in ALWAYS and found.rule != "unused-ignore":
        ending = "\r\n" if document.lines[0].endswith("\r\n") else "\n"
        comment = f"# laurus-dsl: ignore[{found.rule}]{ending}"
        edit = types.TextEdit(document.range(passage, Span(0, 0)), comment)
        yield action(f"Ignore {found.rule} for this query", edit, False)


def _semantic_tokens(ls: QueryServer, params: types.SemanticTokensParams) -> types.SemanticTokens:
    document, _, painter = ls.opened(params.text_document.uri)
    return types.SemanticTokens(painter.semantic_tokens(document))


def create_server(linter_for: Callable[[str], Linter]) -> QueryServer:
    server = QueryServer(linter_for)
    kinds = [types.CodeActionKind.QuickFix, _FIX_ALL]
    for method, handler, options in (
        (types.INITIALIZED, _initialized, None),
        (types.SHUTDOWN, _shutdown, None),
        (types.EXIT, _exit, None),
        (types.TEXT_DOCUMENT_DID_OPEN, _did_open, None),
        (types.TEXT_DOCUMENT_DID_CHANGE, _did_change, None),
        (types.TEXT_DOCUMENT_DID_CLOSE, _did_close, None),
        (types.TEXT_DOCUMENT_DID_SAVE, _did_save, None),
        (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, _files_changed, None),
        (types.TEXT_DOCUMENT_COMPLETION, _completion, types.CompletionOptions([":", "("])),
        (types.TEXT_DOCUMENT_HOVER, _hover, None),
        (types.TEXT_DOCUMENT_SIGNATURE_HELP, _signature, types.SignatureHelpOptions(["(", ","])),
        (types.TEXT_DOCUMENT_FORMATTING, _formatting, None),
        (types.TEXT_DOCUMENT_CODE_ACTION, _code_actions, types.CodeActionOptions(kinds)),
        (
            types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL,
            _semantic_tokens,
            types.SemanticTokensLegend(LEGEND, []),
        ),
    ):
        server.feature(method, options)(handler)
    return server
