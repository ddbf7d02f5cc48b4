"""The examples in the README, docs/ and examples/, run as a reader would run them.

The linter's and the MCP server's pages have tests of their own.
"""

import re
import runpy
import subprocess
from pathlib import Path

import pytest

from laurus_dsl import connect
from laurus_dsl.demo import open_demo
from support.models import require_model
from support.programs import with_programs_on_path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = [page for page in PAGES if page.parent.name == "guides"]


def blocks(page, languages):
    pattern = rf"^```({languages})\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(script):
    """Our own commands, but for those that need a server on the default port."""
    lines = script.replace("\\\n", "").splitlines()
    return [line for line in lines if re.match(r"laurus-|echo", line) and "--endpoint" not in line]


def run(command):
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        env=with_programs_on_path(),
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, (command, done.stderr)
    assert "No results" not in done.stdout + done.stderr, command


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page not in GUIDES and blocks(page, "sh|python")],
    ids=lambda page: page.name,
)
def test_commands_and_code(page, workplace):
    if page.name == "shell.md":
        Path("setup.txt").write_text('put doc b {"title": "two"}\ncommit\n')
        for directory in ("my_index", "old"):
            with connect(directory) as index:
                index.create_index({"fields": {"title": {"Text": {}}}})
                index.put_document("a", {"title": "one"})
    names = {}
    for language, source in blocks(page, "sh|python"):
        if language == "python":
            exec(source, names)
        elif "--embed " not in source:
            for command in commands(source):
                run(command)


def follow(guide, with_model=False):
    names = {}
    for language, source in blocks(guide, "sh|python"):
        if language == "python":
            exec(source, names)
        elif with_model or "--embed " not in source:
            run(source)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda page: page.name)
def test_a_guide_is_listed_and_runs_in_an_empty_directory(guide, tmp_path, monkeypatch):
    assert f"(docs/guides/{guide.name})" in (ROOT / "README.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    follow(guide)


def test_the_guide_that_needs_the_model(tmp_path, monkeypatch):
    require_model()
    monkeypatch.chdir(tmp_path)
    follow(ROOT / "docs/guides/notes.md", with_model=True)


def test_commands_that_need_the_model(workplace):
    require_model()
    (script,) = [text for _, text in blocks(ROOT / "docs/loading.md", "sh") if "--embed " in text]
    for command in commands(script):
        run(command)


def test_queries():
    queries = [
        line for page in PAGES for _, text in blocks(page, "laurus") for line in text.splitlines()
    ]
    assert len(queries) > 5
    with open_demo({"embedding": lambda texts: [[1.0, len(text)] for text in texts]}) as index:
        index.add_field("embedding", {"Flat": {"dimension": 2}})
        for query in queries:
            assert index.search(query).hits, query


def test_the_library_example(capsys):
    runpy.run_path(str(ROOT / "examples/library.py"))
    assert capsys.readouterr().out.splitlines() == [
        "Not a drone: ['b1']",
        "Nearest drone: d1, 17 km away",
        "Most like d1: ['d2', 'b1']",
        "Corrected: kind:drone",
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
