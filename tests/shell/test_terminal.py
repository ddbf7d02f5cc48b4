"""The real program in a pseudo-terminal."""

import signal
import sys
import time
from pathlib import Path

import pytest

from laurus_dsl import connect
from laurus_shell.storage import HistoryFile
from support import books
from support.servers import LaurusServer
from support.terminal import Terminal

CTRL_C, CTRL_D, CTRL_R, RIGHT = "\x03", "\x04", "\x12", "\x1b[C"


def drop_line(shell):
    shell.type(CTRL_C).ready()


def test_typing_a_query(library):
    with Terminal("laurus-shell", columns=120) as shell:
        shell.wait("4 documents, 10 fields").wait(lambda: shell.line == "laurus_index> ")
        assert "> " in shell.raw
        shell.type("t").wait("tag    keyword")
        shell.type("a\t").wait("New York").wait(lambda: shell.line.endswith("> tag:"))
        shell.type("ne\t").wait('tag:"New York"')
        assert shell.styled(fg="cyan") == "tag:"
        shell.type(" AND yaer:5").wait("There is no field `yaer`. Did you mean `year`?")
        shell.wait(lambda: shell.styled(underscore=True) == "yaer")
        drop_line(shell)
        shell.type("position:geo3d_distance(wgs84(1, 2), ").wait("(x, y, z, ‹radius›)")
        drop_line(shell)
        shell.type("(meets OR\r").wait(lambda: shell.line.strip() == "…")
        shell.type("spam)\r").wait("2 hits").ready()
        assert shell.styled(fg="brown", bold=True) in ("spammeets", "meetsspam")
        assert "`tag:nope`" in shell.run("rust AND tag:nope")
        assert "never closed" in shell.run("(rust\r")
        assert shell.type(CTRL_D).finish() == 0


def test_the_toolbar_shows_where_the_cursor_is_not_reported(library):
    with Terminal("laurus-shell", PROMPT_TOOLKIT_NO_CPR="1") as shell:
        shell.ready().type("yaer:5").wait("Did you mean `year`?")


def test_history_is_private_and_comes_back(library):
    with Terminal("laurus-shell") as shell:
        for line in ("handbook OR systems", " secret", "(spam\rjava)"):
            shell.run(line)
        assert shell.type("exit\r").finish() == 0
    assert HistoryFile().path.stat().st_mode & 0o777 == 0o600
    assert HistoryFile().recent() == ["handbook OR systems", "(spam\njava)", "exit"]
    with Terminal("laurus-shell") as shell:
        shell.ready().type("hand").wait("> handbook OR systems").type(RIGHT + "\r").wait("1 hit")
        shell.ready().type(CTRL_R + "spa").wait("… java)")


def test_starting_with_nothing(tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text("import sys\nopen(sys.argv[1], 'a').write('OR edited')")
    with Terminal("laurus-shell", EDITOR=f"{sys.executable} {editor}") as shell:
        shell.wait("No index is open").wait("laurus>").ready().type("create index\r")
        for question, answer in (
            ("Field name:", "title"),
            ("Type [Text]:", ""),
            ("Field name:", ""),
        ):
            shell.wait(lambda question=question: shell.line.strip() == question).type(answer + "\r")
        shell.wait("Index created")
        assert "laurus_index (1 uncommitted)>" in shell.run(
            'put doc a {"fields":\r{"title": "edited"}}'
        )
        shell.run("commit")
        assert shell.line == "laurus_index> "
        assert "No results found." in shell.run("first")
        shell.type("\\edit\r").wait("  OR edited").type("\r").wait("1 hit")
        Path("kept.csv").write_text("kept")
        shell.ready().type("\\export kept.csv\r").wait("[y/N]").type("\r").ready()
        assert Path("kept.csv").read_text() == "kept"
        shell.run('put doc b {"title": "late"}')
        shell.process.send_signal(signal.SIGTERM)
        assert shell.finish() == 128 + signal.SIGTERM
    with connect("laurus_index") as index:
        assert index.count("late") == 1


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs job control")
def test_a_stuck_server_blocks_no_key_and_a_restart_is_survived(tmp_path):
    with LaurusServer(tmp_path / "served") as server:
        books.create(server.endpoint)
        with Terminal("laurus-shell", "--endpoint", server.endpoint) as shell:
            assert "2 hits" in shell.run("java")
            server.process.send_signal(signal.SIGSTOP)
            try:
                shell.type("tag:nice AND ye\t").wait("tag:nice AND year:", seconds=5)
                shell.type("2022\r").wait(lambda: shell.line == "")
                time.sleep(0.3)  # Lets the request go out; the test holds even if it has not.
                shell.type(CTRL_C).wait("Cancelled.", seconds=5).ready()
            finally:
                server.process.send_signal(signal.SIGCONT)
            server.stop()
            assert "error: " in shell.run("java")
            server.start()
            assert "2 hits" in shell.run("java")
            assert shell.type(CTRL_D).finish() == 0
