"""The shell without a terminal: `-c`, `-f` and standard input."""

import json
import subprocess
from pathlib import Path

import pytest

from laurus_dsl import connect
from laurus_dsl.errors import UsageError
from laurus_shell.cli import main
from laurus_shell.commands import COMMANDS
from laurus_shell.statements import recognise
from laurus_shell.storage import HistoryFile, SavedQueries
from support import books
from support.programs import SHELL
from support.servers import ENGINES, serving


@pytest.fixture
def shell(capsys):
    def run(*lines, options=(), code=0):
        assert main([*options, *(word for line in lines for word in ("-c", line))]) == code
        return capsys.readouterr()

    return run


@pytest.fixture
def ids(shell, library):
    def run(*lines):
        output = shell(*lines, options=["--format", "jsonl"]).out
        return [json.loads(line)["id"] for line in output.splitlines()]

    return run


@pytest.mark.parametrize("kind", ENGINES)
def test_upstreams_commands(shell, kind, tmp_path):
    Path("schema.toml").write_text("[fields.title.Text]\n")
    with serving(kind, tmp_path / "index") as target:
        options = ["--index-dir" if kind == "embedded" else "--endpoint", target]
        replies = {
            "create index schema.toml": f"Index created at {target.partition('?')[0]}.",
            'add field year {"Integer": {}}': "Field 'year' added.",
            'put doc a {"fields": {"title": "rust", "year": 1}}': "Document 'a' put (upserted).",
            'add doc a {"fields": {"title": "more"}}': "Document 'a' added.",
            'put doc b {"title": "java"}': "Document 'b' put (upserted).",
            "delete docs b": "Documents 'b' deleted.",
            "commit": "Changes committed.",
            "get stats": "Document count: 2",
            "get docs b": "No documents found for id 'b'.",
        }
        assert shell(*replies, options=options).out.splitlines() == list(replies.values())
        assert shell("search rust", options=options).out.splitlines()[2].split()[::2] == [
            "a",
            "rust",
        ]
        options += ["--format", "json"]
        assert json.loads(shell("get docs a", options=options).out) == [
            {"id": "a", "fields": {"title": "rust", "year": 1}},
            {"id": "a", "fields": {"title": "more"}},
        ]
        output = shell("delete field year", "get schema", "quit", "\\nope", options=options)
        assert list(json.loads(output.out)["fields"]) == ["title"]
        assert output.err == "Field 'year' deleted.\n"


@pytest.mark.parametrize(
    "line",
    [
        *("delete doc a", "delte docs a", "DELETE DOCS a", "del docs a", "remove document a"),
        *("delete", "delete a", "deletedocs a", "comit", "commit;", "COMMIT", "craete index x"),
        *("put dco a {}", 'ptu dco a {"a": 1}', 'putdoc a {"a": 1}', 'update docs a {"a": 1}'),
        *("add feild a {}", "drop field a", "update field a {}", "get stat", "\\cuont", "\\delte"),
    ],
)
def test_a_mistyped_command_is_never_a_search(line):
    with pytest.raises(UsageError, match="command"):
        recognise(line)


@pytest.mark.parametrize(
    "line",
    [
        *("pet dog", "get started", "delete OR remove", "exit strategy", "help wanted", "comment"),
        *("\\-a", "committee", '"delete docs"', "title:commit", "old field", "update notes"),
    ],
)
def test_a_query_that_resembles_a_command_is_a_query(line):
    assert recognise(line).name_end == 0


@pytest.mark.parametrize(
    "line", ["put doc a", "commit now", "delete docs", "\\count-by", "\\next 2"]
)
def test_wrong_arguments_get_the_usage(shell, library, line):
    assert "Usage: " in shell(line, code=2).err


def test_paging_settings_and_parameters(ids):
    pages = ids("\\limit 3", "\\sort -year", "*", "\\next", "\\next", "\\prev")
    assert pages == ["tokyo", "java", "both", "rust", "tokyo", "java", "both"]
    assert ids("\\set limit=1", "\\sort year", "*", "\\sort -year", "\\next") == ["rust", "tokyo"]
    assert ids("\\set limit 1", "\\unset limit", "\\sort year", "-rust") == ["java", "tokyo"]
    assert ids("\\param city=New York", "\\sort year", "tag:$city") == ["rust", "both"]
    assert ids("\\boosts tag=100", "spam tag:nice")[0] == "tokyo"
    assert ids("\\boosts title=100", "spam tag:nice")[0] == "java"
    assert ids("#handbook") == ["rust"]


@pytest.mark.parametrize(
    "line",
    [
        *(
            "\\limit 0",
            "\\sort place",
            "\\fields nope",
            "\\fusion x",
            "\\boosts x=1",
            "\\format xml",
        ),
        *(
            "\\set limt 1",
            "\\unparam x",
            "\\param x",
            "\\param x=\udcff",
            "\\run x",
            "\\load x",
            "\\edit",
            "\\explain",
        ),
    ],
)
def test_a_bad_setting_or_name_is_wrong_usage(shell, library, line):
    assert shell(line, code=2).err.startswith("error: ")


def test_counting_and_explaining_default_to_the_last_query(shell, library):
    assert shell("\\count", "\\count java").out == "4\n2\n"
    output = shell("\\format csv", "\\fields year", "java", "\\count-by tag", "\\explain").out
    assert "value,count\nNew York,1\nc++,1\n" in output and "`java`  (2 documents)" in output
    assert json.loads(shell("\\limit 3", "\\compile rust").out)["limit"] == 3
    assert "vec,Flat(3)," in shell("\\format csv", "\\schema").out


def test_a_script_is_read_like_a_query_file_and_stops_at_its_first_error(shell, library):
    Path("script").write_bytes(
        b'\xef\xbb\xbf# Setup\r\nput doc new {"fields": {\r\n"title": "a } go"\r\n}}\r\ncommit\r\n'
        b"\\count go\n  # or\n  OR java\n\\count (go OR\nrust)\ntitel:x\ndelete docs new\n"
    )
    output = shell(options=["-f", "script"], code=1)
    assert output.out.splitlines()[2:] == ["3", "3"]
    assert output.err.startswith("Stopped at line 11 of script:\nerror[unknown-field]")
    assert shell("\\count go").out == "1\n"
    assert "Cannot read" in shell(options=["-f", "missing"], code=2).err


def test_piped_input_gets_results_alone_and_writes_are_committed(library):
    script = '\\fields year\nhandbook\nput doc a {"title": "x"}\n'
    done = subprocess.run([SHELL, "--format", "csv"], input=script, capture_output=True, text=True)
    assert done.returncode == 0
    assert [line.split(",")[::2] for line in done.stdout.splitlines()] == [
        ["id", "year"],
        ["rust", "-5"],
    ]
    assert done.stderr == "Document 'a' put (upserted).\nCommitted 1 write on closing.\n"
    assert not HistoryFile().path.exists()


def test_connect_export_and_load(shell, library):
    shell('\\export "my books.csv" java', "\\connect copy", '\\load "my books.csv" --skip year')
    with connect("copy") as index:
        assert sorted(hit.id for hit in index.scan()) == ["both", "java"]
        assert "year" not in index.schema.fields
    assert shell("\\connect laurus_index", "\\count").out.endswith("10 fields.\n4\n")


def test_without_an_index(shell):
    assert "\\connect" in shell("rust", code=2).err
    assert "\\load" in shell("\\connect nowhere", "rust", code=2).err
    Path("schema.json").write_text(books.SCHEMA.to_json())
    assert "title:rust" in shell("\\compile rust", options=["--schema", "schema.json"]).out
    assert [path.name for path in Path().iterdir()] == ["schema.json"]


def test_saved_queries_last_and_are_private(ids, shell):
    ids("handbook", "\\save first", "\\save by-tag tag:$tag")
    assert ids("\\run first", "\\param tag=nice", "\\run by-tag") == ["rust", "tokyo"]
    assert "It was: handbook" in shell("\\save first java").out
    assert shell("\\forget first", "\\saved", options=["--format", "csv"]).out == (
        "name,query\nby-tag,tag:$tag\n"
    )
    assert SavedQueries().path.stat().st_mode & 0o777 == 0o600
    shell("\\save broken a)", code=1)


def test_version_1_of_both_formats_is_read_and_nothing_unknown_is_lost():
    saved, history = SavedQueries(), HistoryFile("history")
    saved.path.parent.mkdir(parents=True)
    saved.path.write_text('{"version": 1, "queries": {"a": {"query": "x", "note": "kept"}}}')
    saved.put("a", "y")
    assert json.loads(saved.path.read_text())["queries"] == {"a": {"query": "y", "note": "kept"}}
    for unreadable in ('{"version": 2, "queries": {}}', '{"version": 1, "quer'):
        saved.path.write_text(unreadable)
        with pytest.raises(UsageError, match="left as it is"):
            saved.put("b", "z")
        assert saved.path.read_text() == unreadable
    history.path.write_text('{"text": "(a\\nb)", "version": 1, "time": 5}\n{"text": "cut sh')
    history.append("next")
    assert history.recent() == ["(a\nb)", "next"]
    assert history.path.stat().st_mode & 0o777 == 0o600


def test_help_and_the_manual_list_every_command(shell):
    listed = shell("help").out
    manual = (Path(__file__).parents[2] / "docs/shell.md").read_text("utf-8")
    assert max(map(len, listed.splitlines())) <= 80
    for command in COMMANDS:
        assert command.synopsis in listed and f"`{command.name}" in manual
    assert len(shell("help delete").out.splitlines()) == 3
