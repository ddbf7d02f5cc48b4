"""A real program in a pseudo-terminal, and the screen that a person would see."""

import os
import subprocess
import sys
import termios
import time
from contextlib import suppress

import pexpect
import pyte
from pexpect.fdpexpect import fdspawn

from .programs import SCRIPTS

# pexpect's own spawn forks, which can deadlock once the test process has gRPC's threads.
_TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, program, *arguments, columns=100, rows=40, cwd=None, **variables):
        self.screen = pyte.Screen(columns, rows)
        #: Everything that the program has written, control codes included.
        self.raw = ""
        self._stream = pyte.Stream(self.screen)
        hidden = ("COLUMNS", "LINES", "NO_COLOR", "VISUAL")
        environment = {name: value for name, value in os.environ.items() if name not in hidden}
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (rows, columns))
        command = [SCRIPTS / program, *map(str, arguments)]
        self.process = subprocess.Popen(
            [sys.executable, "-c", _TAKE_TERMINAL, *command],
            stdin=theirs,
            cwd=cwd,
            env={**environment, "TERM": "xterm-256color", "PAGER": "cat", **variables},
        )
        os.close(theirs)
        self._pty = fdspawn(ours, encoding="utf-8")
        self.screen.write_process_input = self._pty.send  # Answers "where is the cursor?".

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self._pty.close()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    @property
    def line(self):
        """The line that the cursor is on, up to the cursor."""
        return self.screen.display[self.screen.cursor.y][: self.screen.cursor.x]

    def type(self, keys):
        self._pty.send(keys)
        return self

    def wait(self, wanted, seconds=30):
        """Read until the screen shows `wanted`, or until `wanted()` is true."""
        done = wanted if callable(wanted) else lambda: wanted in self.text
        deadline = time.monotonic() + seconds
        while not done():
            assert time.monotonic() < deadline, f"Never saw {wanted!r} in:\n{self.text}"
            try:
                self._read()
            except pexpect.EOF:
                raise AssertionError(f"Ended before {wanted!r}:\n{self.text}") from None
        return self

    def ready(self):
        return self.wait(lambda: self.line.endswith("> "))

    def run(self, line):
        """Enter a line on a cleared screen, and return the screen once the prompt is back."""
        self.ready().type("\x0c").wait(lambda: self.screen.cursor.y == 0)
        self.type(line + "\r").wait(lambda: self.screen.cursor.y > 0 and self.line.endswith("> "))
        return self.text

    def finish(self):
        """Read until the program ends, and return its exit code."""
        deadline = time.monotonic() + 30
        with suppress(pexpect.EOF):
            while time.monotonic() < deadline:
                self._read()
            raise AssertionError(f"Still running:\n{self.text}")
        return self.process.wait()

    def styled(self, **attributes):
        """The characters on the screen that have these attributes, such as `underscore=True`."""
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        cells = (row[x] for row in rows for x in range(self.screen.columns))
        return "".join(
            cell.data
            for cell in cells
            if all(getattr(cell, name) == value for name, value in attributes.items())
        )

    def _read(self):
        with suppress(pexpect.TIMEOUT):
            output = self._pty.read_nonblocking(65536, 0.02)
            self.raw += output
            self._stream.feed(output)
