"""`check`, `fmt` and `rule`, as users run them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from sarif_pydantic import Sarif

from laurus_dsl import Schema
from laurus_dsl.cli.main import main
from laurus_dsl.lint import linter
from support.programs import DSL
from support.servers import fresh_index, serving

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "examples/schemas/articles.toml"


@pytest.fixture(autouse=True)
def _in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def command(*args):
        code = main(list(map(str, args)))
        return code, *capsys.readouterr()

    return command


@pytest.fixture
def found(run):
    """The (file, line, column, rule) of each finding."""

    def command(*args):
        entries = json.loads(run("check", "--format", "json", *args)[1])
        return [tuple(e[key] for key in ("file", "line", "column", "rule")) for e in entries]

    return command


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def test_the_example_files(run, found):
    clean, mistakes = (ROOT / f"examples/queries/{n}.laurus" for n in ("articles", "mistakes"))
    assert run("check", clean, "--schema", SCHEMA, "--strict") == (
        0,
        "",
        "No findings in 1 file.\n",
    )
    assert run("fmt", "--check", clean)[0] == 0
    lines = mistakes.read_text().splitlines()
    findings = found(mistakes, "--schema", SCHEMA)
    assert [f"# {rule}" for *_, rule in findings] == lines[3::2]


def test_positions_in_a_continued_query(found):
    write("q.txt", "\ufeff# top\r\n𠮷野家 titel:a\r\nrust AND (\r\n  # why\r\n  yeer:5\r\n)\r\n(")
    assert found("q.txt", "--schema", SCHEMA) == [
        ("q.txt", 2, 5, "unknown-field"),
        ("q.txt", 5, 3, "unknown-field"),
        ("q.txt", 7, 1, "syntax-error"),
    ]


def test_exit_codes_and_streams(run):
    write("q.txt", "'rust'\n")
    code, out, err = run("check", "q.txt")
    assert (code, out.splitlines()[1:3]) == (0, ["  'rust'", "  ^^^^^^"])
    assert "No schema was given" in err
    assert run("check", "q.txt", "--fail-on-warnings")[0] == 1
    assert run("check", "q.txt", "-q", "--format", "json", "--select", "bad-date") == (
        0,
        "[]\n",
        "",
    )
    assert run("check", write("bad.txt", "(a"))[0] == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["q.txt", "missing.txt"], "Cannot read missing.txt"),
        (["q.txt", "--schema", "missing.json"], "Cannot read the schema"),
        (["q.txt", "--ignore", "regexlike"], "Did you mean `regex-like`?"),
        (["q.txt", "--config", "q.txt"], "has no [tool.laurus-dsl]"),
        (["empty"], "no query files in empty"),
    ],
)
def test_wrong_usage(run, args, message):
    write("q.txt", "(a")
    Path("empty").mkdir()
    code, out, err = run("check", "--format", "json", *args)
    assert (code, out) == (2, "")
    assert message in err


def test_bytes_that_are_not_utf8(found, run):
    write("latin.txt", b"# caf\xe9\ncaf\xe9\na  and b\n")
    write("wide.txt", "a  b\nc\n".encode("utf-16"))
    assert found(".") == [("latin.txt", 2, 4, "syntax-error"), ("wide.txt", 1, 1, "syntax-error")]
    assert run("fmt", ".")[0] == run("check", "--fix", ".")[0] == 1
    assert Path("latin.txt").read_bytes() == b"# caf\xe9\ncaf\xe9\na AND b\n"
    assert Path("wide.txt").read_text("utf-16") == "a  b\nc\n"


def test_concise_and_github_keep_each_finding_on_one_line(run):
    write("a,b.txt", "*100%\x07\n")
    message = "`*100%\\x07` starts with a wildcard, so every term of the field is read"
    concise = f"a,b.txt:1:1: warning[leading-wildcard]: {message}\n"
    assert run("check", "a,b.txt", "--format", "concise")[1] == concise
    assert run("check", "a,b.txt", "--format", "github")[1] == (
        "::warning title=laurus-dsl (leading-wildcard),file=a%2Cb.txt,"
        f"line=1,endLine=1,col=1,endColumn=7::{message.replace('%', '%25')}. "
        "Start with a few characters if you can.\n"
    )


def test_sarif(run):
    write("my queries/a.txt", "\n𠮷 'rust'\n")
    (log,) = Sarif.model_validate_json(run("check", ".", "--format", "sarif")[1]).runs
    (result,) = log.results
    place = result.locations[0].physical_location
    assert place.artifact_location.uri == "my%20queries/a.txt"
    assert (place.region.start_line, place.region.start_column) == (2, 3)
    assert result.rule_id in {rule.id for rule in log.tool.driver.rules}


def test_sarif_messages_hold_no_placeholder_or_link(run):
    write("a.txt", '"{0} [a](b)" "{0} [a](b)"')
    (log,) = Sarif.model_validate_json(run("check", "a.txt", "--format", "sarif")[1]).runs
    found = json.loads(run("check", "a.txt", "--format", "json")[1])
    plain = [" ".join((f"{each['message']}.", *each["hints"])) for each in found]
    assert "{0}" in "".join(plain) and "](" in "".join(plain)
    # Python's format strings have the same placeholders and escapes.
    shown = [result.message.text.format() for result in log.results]
    assert shown == [text.replace("](", "] (") for text in plain]
    assert any("{" in rule.help.text.format() for rule in log.tool.driver.rules)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# laurus-dsl: ignore[regex-like, leading-wildcard]\n*a b.+\n*a",
            [(3, "leading-wildcard")],
        ),
        ("# laurus-dsl: ignore\n*a 'b'", []),
        ("a\n  # laurus-dsl: ignore[leading-wildcard] it is a small field\n  *b", []),
        ("*a\n# laurus-dsl: ignore-file[leading-wildcard]\nb\n*c", [(1, "leading-wildcard")]),
        ("# laurus-dsl: ignore\n(a", [(2, "syntax-error")]),
        ("# laurus-dsl: ignore[regex-like]\na", [(1, "unused-ignore")]),
        ("a\n# laurus-dsl: ignore", [(2, "unused-ignore")]),
        ("# laurus-dsl: ignore[regex]\na.+", [(1, "unused-ignore"), (2, "regex-like")]),
        ("# laurus-dsl: ignore regex-like\na.+", [(1, "unused-ignore"), (2, "regex-like")]),
        ("# laurus-dsl: ignore[unknown-field, raw-misread]\nnew:a", []),
    ],
)
def test_ignore_comments(found, text, expected):
    assert [(line, rule) for _, line, _, rule in found(write("q.txt", text))] == expected


def test_the_configuration_is_found_above_each_file(run, found):
    write("team/s.json", Schema.from_file(SCHEMA).to_json())
    write(
        "team/pyproject.toml",
        '[tool.laurus-dsl]\nschema = "s.json"\nignore = ["leading-wildcard"]\ntarget = "raw"\n'
        'exclude = ["old/"]\nfail-on-warnings = true\n'
        'per-file-ignores = { "drafts/*" = ["unknown-field"] }\n',
    )
    for name in ("team/a.laurus", "team/old/a.laurus", "team/drafts/a.laurus", "other.laurus"):
        write(name, "titel:x\n*ing\nrust NOT java\n")
    assert [(file, rule) for file, _, _, rule in found()] == [
        ("other.laurus", "leading-wildcard"),
        ("team/a.laurus", "unknown-field"),
        ("team/a.laurus", "raw-misread"),
        ("team/drafts/a.laurus", "raw-misread"),
    ]
    only = ("team/a.laurus", "--select", "leading-wildcard")
    assert found(*only) == found("team/a.laurus", "--isolated")
    assert (run("check", *only)[0], run("check", *only, "--isolated")[0]) == (1, 0)


@pytest.mark.parametrize("setting", ["shema = 'x'", "ignore = 'x'", "ignore = ['x']", "target ="])
def test_a_bad_configuration_is_wrong_usage(run, setting):
    write("pyproject.toml", f"[tool.laurus-dsl]\n{setting}\n")
    code, out, err = run("check", write("q.txt", "a"))
    assert (code, out, err[:7]) == (2, "", "error: ")


def test_the_schema_of_an_index_that_is_in_use(found, tmp_path):
    write("q.txt", "titel:a title:b")
    with fresh_index("embedded", tmp_path / "index") as index:
        index.create_index(Schema.from_file(SCHEMA))
        assert found("q.txt", "--index-dir", "index") == [("q.txt", 1, 1, "unknown-field")]
    with serving("server", tmp_path / "index") as endpoint:
        write("pyproject.toml", f'[tool.laurus-dsl]\nendpoint = "{endpoint}"')
        assert found("q.txt") == [("q.txt", 1, 1, "unknown-field")]


def test_a_walk_passes_over_other_text_and_never_rewrites_prose(run, found):
    prose = ["notes.txt", "requirements.txt", "a.md", ".venv/a.laurus", "pyproject.toml"]
    for name in (*prose, "queries/a.txt", "b.laurus"):
        write(name, "this and 'that'\n")
    assert [file for file, *_ in found()] == ["b.laurus", "notes.txt", "queries/a.txt"]
    assert run("fmt") == (0, "", "Tidied 2 of 2 files.\n")
    assert {Path(name).read_text() for name in prose} == {"this and 'that'\n"}


def test_fix_keeps_the_bom_endings_mode_and_link(run):
    real = write("real.txt", "\ufeff# note\r\na OR b AND c\r\n'rust'\r\n")
    real.chmod(0o640)
    Path("link.txt").symlink_to(real)
    code, out, err = run("check", "link.txt", "--fix", "--format", "concise")
    assert (code, len(out.splitlines())) == (0, 1)
    assert "Fixed 1 query." in err
    assert real.read_bytes().decode() == "\ufeff# note\r\na OR (b AND c)\r\n'rust'\r\n"
    assert (real.stat().st_mode & 0o777, Path("link.txt").is_symlink()) == (0o640, True)
    assert sorted(os.listdir()) == ["link.txt", "real.txt"]


def test_a_failed_write_leaves_the_file_as_it_was(run, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    code, _, err = run("fmt", write("q.txt", "a  b"))
    assert (code, Path("q.txt").read_text(), os.listdir()) == (2, "a  b", ["q.txt"])
    assert "No space left" in err


@pytest.mark.parametrize("command", [["fmt"], ["check", "--fix"]])
def test_a_diff_applies_to_give_the_rewritten_file(run, command):
    text = "\ufeffa or b and c\r\n" + "x\r\n" * 9 + "a or\r\n  b and c\r\nx\r\nd or e and f"
    path = write("q.txt", text)
    code, diff, _ = run(*command, "--diff", path)
    assert (code, path.read_bytes().decode(), diff.count("@@ -")) == (1, text, 2)
    subprocess.run(["git", "apply", "-p0", "--whitespace=nowarn"], input=diff.encode(), check=True)
    run(*command, write("other.txt", text))
    assert path.read_bytes() == Path("other.txt").read_bytes() != text.encode()
    assert run(*command, "--diff", path)[:2] == (0, "")


def test_fmt_check_changes_nothing(run):
    assert run("fmt", "--check", write("q.txt", "a  b\n"))[:2] == (1, "Would tidy q.txt\n")
    assert Path("q.txt").read_text() == "a  b\n"


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["check", "-", "--format", "concise", "--stdin-filename", "x"], b"x:1:1: warning[mixed"),
        (["check", "-", "--fix"], "é or (b and c)\r\n".encode()),
        (["fmt", "-"], "é OR b AND c\r\n".encode()),
    ],
)
def test_standard_input(args, expected):
    done = subprocess.run([DSL, *args], input="é or b and c\r\n".encode(), capture_output=True)
    assert (done.returncode, done.stdout[: len(expected)]) == (0, expected)


def test_a_terminal_without_unicode_gets_escapes():
    command = [DSL, "check", write("q.txt", "'café'")]
    done = subprocess.run(
        command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stdout.splitlines()[1]) == (0, b"  'caf\\xe9'")


def test_other_processes_give_the_same_report(found, monkeypatch):
    monkeypatch.setattr(linter, "PASSAGES_BEFORE_SHARING", 3)
    write("q.txt", "# laurus-dsl: ignore\n*a\nrust\ntitel:a\n*b\n" * 300)
    alone = found("q.txt", "--schema", SCHEMA, "--jobs", "1")
    assert len(alone) == 600
    assert found("q.txt", "--schema", SCHEMA, "--jobs", "2") == alone


def test_a_check_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", DSL, "check", "--schema", SCHEMA]
    done = subprocess.run([*command, write("q.txt", "'rust'")], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "laurus_dsl.lint.linter" in imported
    assert not imported & {"grpc", "google", "mcp", "prompt_toolkit", "rich", "numpy", "laurus"}


def test_rule(run):
    assert "year:<2000 AND year:>2010" in run("rule", "never-matches")[1]
    assert "  unknown-field " in run("rule")[1]
    assert run("rule", "never-match")[0] == 2


def test_the_hooks_run_commands_that_exist(run):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    path = write("a.laurus", "(a")
    assert [run(*hook["entry"].split()[1:], path)[0] for hook in hooks] == [1, 1]
