"""The language server, through a real client."""

import shutil

import pytest
from lsprotocol import types as t

from support.editor import SCHEMA, editing


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    with editing(tmp_path_factory.mktemp("workspace")) as editor:
        yield editor


def test_diagnostics_count_utf16_units_and_follow_changes(editor):
    text = "\ufeff𠮷 titel:a\r\n# 😀\r\nrust\u2028go AND (\r\n  𠮷𠮷 yeer:5\r\n)^2 +go1"
    assert editor.open(text)[0::2] == [
        ("unknown-field", 0, 4, 0, 9),
        ("unknown-field", 3, 7, 3, 11),
    ]
    editor.change("𠮷 'rust'")
    assert editor.diagnostics() == [("single-quotes", 0, 3, 0, 9)]
    editor.client.text_document_did_close(t.DidCloseTextDocumentParams(editor.file))
    assert editor.diagnostics() == []


@pytest.mark.parametrize(
    ("text", "line", "character", "first"),
    [
        ("𠮷 tit", 0, 6, "𠮷 title:"),
        ("rust\r\n  # c\r\n  AND draft:t", 2, 13, "rust\r\n  # c\r\n  AND draft:true"),
        ("rust\n", 1, 0, "rust\ntitle:"),
        ("draft:(\n  \n)", 1, 2, "draft:(\n  true\n)"),
        ("", 0, 0, "title:"),
        ("# tit", 0, 5, None),
    ],
)
def test_completion(editor, text, line, character, first):
    editor.open(text)
    items = editor.ask("completion", t.CompletionParams, t.Position(line, character)).items
    assert (editor.edited([items[0].text_edit]) if items else None) == first


@pytest.mark.parametrize(
    ("character", "expected"),
    [
        (4, "tag: keyword"),
        (18, "2024-03-01T00:00:00Z to 2024-03-31T23:59:59"),
        (33, "geo_distance(lat, lon, radius)"),
        (60, "Searched in title as: node js"),
    ],
)
def test_hover(editor, character, expected):
    editor.open("𠮷 tag:a created:2024-03 place:geo_distance(1,2,3km) title:Node.js")
    hover = editor.ask("hover", t.HoverParams, t.Position(0, character))
    assert hover.contents.value.startswith(expected)
    assert hover.range.start.character <= character < hover.range.end.character


@pytest.mark.parametrize("opener", ["(", "wgs84("])
def test_a_query_nested_past_the_limit_is_refused_and_the_server_lives(editor, opener):
    text = "tag:" + opener * 100_000 + "a"
    assert [found[0] for found in editor.open(text)] == ["limit-exceeded"]
    assert editor.ask("hover", t.HoverParams, t.Position(0, 1)).contents.value.startswith("tag")
    deep = t.Position(0, len(text) - 1)
    assert editor.ask("hover", t.HoverParams, deep) is None
    assert not editor.ask("completion", t.CompletionParams, deep).items
    assert editor.ask("signature_help", t.SignatureHelpParams, deep) is None
    assert editor.ask("semantic_tokens_full", t.SemanticTokensParams).data


def test_signature_help(editor):
    editor.open("place:geo_distance(1, ")
    found = editor.ask("signature_help", t.SignatureHelpParams, t.Position(0, 22))
    (signature,) = found.signatures
    assert signature.label[slice(*signature.parameters[found.active_parameter].label)] == "lon"


def test_quick_fixes_and_fix_all(editor):
    editor.open("𠮷 titel:a1\r\na1 OR\r\n  # why\r\n  𠮷 AND c1\r\n")

    def results(only):
        cursor = t.Range(t.Position(0, 4), t.Position(0, 4))
        actions = editor.ask(
            "code_action", t.CodeActionParams, cursor, t.CodeActionContext([], only)
        )
        return [editor.edited(action.edit.changes[editor.file.uri]) for action in actions]

    assert results(None) == [
        editor.text.replace("titel", "title"),
        "# laurus-dsl: ignore[unknown-field]\r\n" + editor.text,
    ]
    assert results(["source.fixAll"]) == [editor.text.replace("𠮷 AND c1", "(𠮷 AND c1)")]


def test_formatting(editor):
    editor.open("\ufeff𠮷  and b\r\n# keep\r\n(broken  one\r\n𠮷 or\r\n c")
    edits = editor.ask("formatting", t.DocumentFormattingParams, t.FormattingOptions(4, True))
    assert editor.edited(edits) == "\ufeff𠮷 AND b\r\n# keep\r\n(broken  one\r\n𠮷 OR\r\n    c"


def test_semantic_tokens(editor):
    editor.open('# c\n"𠮷" year:5')
    data = editor.ask("semantic_tokens_full", t.SemanticTokensParams).data
    spans = [tuple(data[at : at + 3]) for at in range(0, len(data), 5)]
    assert spans == [(0, 0, 3), (1, 0, 4), (0, 5, 5), (0, 5, 1)]


def test_a_missing_schema_is_named_and_read_once_it_is_there(editor):
    folder = editor.directory / "other"
    folder.mkdir()
    (folder / "pyproject.toml").write_text('[tool.laurus-dsl]\nschema = "articles.toml"')
    assert editor.open("titel:rust", "other") == []
    assert "Cannot read the schema" in editor.messages[-1]
    shutil.copy(SCHEMA, folder)
    editor.client.workspace_did_change_watched_files(t.DidChangeWatchedFilesParams([]))
    assert editor.diagnostics() == [("unknown-field", 0, 0, 0, 5)]


def test_colours_after_an_edit_are_those_of_a_file_just_opened(editor):
    def colours():
        return editor.ask("semantic_tokens_full", t.SemanticTokensParams).data

    kept = '𠮷 AND year:5\n# note\n(title:a\n  # inner\n  OR "b c")\n'
    editor.open("\ufeff" + kept * 2)
    before = colours()
    editor.change("tag:x*\n\n" + kept)
    after = colours()
    editor.open(editor.text)
    assert before != after == colours()


@pytest.mark.parametrize("host", ["", "localhost"])
def test_a_file_finds_its_configuration_whether_or_not_its_uri_names_the_host(editor, host):
    folder = editor.directory / f"my queries é{host}"
    folder.mkdir()
    (folder / "pyproject.toml").write_text('[tool.laurus-dsl]\nignore = ["single-quotes"]')
    assert editor.open("'rust'", host=host) == [("single-quotes", 0, 0, 0, 6)]
    assert editor.open("'rust'", folder, host) == []


def test_exit_without_shutdown_is_a_failure(tmp_path):
    with editing(tmp_path, shutdown=False) as editor:
        pass
    assert editor.client.outcome == (1, b"")
