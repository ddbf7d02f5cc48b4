"""Output that is longer than the terminal goes through `$PAGER`."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TextIO

from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.answers import note
from laurus_dsl.display.problems import text_width

_without_colours = re.compile(r"\x1b\[[\d;]*m").sub


class _Held(io.TextIOWrapper):
    """Keeps what is written for a terminal, in the form that the terminal would get."""

    def __init__(self, stream: TextIO) -> None:
        self.content = io.BytesIO()
        super().__init__(self.content, stream.encoding, stream.errors, write_through=True)
        self._stream = stream

    def isatty(self) -> bool:
        return self._stream.isatty()


class _Remarks(_Held):
    """Progress shows at once. What follows the start of the output waits for its end."""

    def __init__(self, stream: TextIO, output: _Held) -> None:
        super().__init__(stream)
        self._output = output

    def write(self, text: str) -> int:
        if self._output.content.tell():
            return super().write(text)
        self._stream.write(text)
        self._stream.flush()
        return len(text)


@contextmanager
def paged() -> Iterator[None]:
    pager = os.getenv("PAGER", "less" if shutil.which("less") else "")
    if not (pager.strip() and sys.stdout.isatty()):
        yield
        return
    output = _Held(sys.stdout)
    remarks = _Remarks(sys.stderr, output)
    try:
        with redirect_stdout(output), redirect_stderr(remarks):
            yield
    finally:
        content = output.content.getvalue()
        if not (_is_long(content.decode(output.encoding, "replace")) and _page(pager, content)):
            _write(sys.stdout, content)
        _write(sys.stderr, remarks.content.getvalue())


def _write(stream: TextIO, content: bytes) -> None:
    stream.flush()
    stream.buffer.write(content)
    stream.flush()


def _is_long(text: str) -> bool:
    columns, rows = shutil.get_terminal_size()
    lines = _without_colours("", text).split("\n", rows)[:rows]
    return sum(-(-text_width(line) // columns) or 1 for line in lines) >= rows


def _page(pager: str, content: bytes) -> bool:
    """Whether the pager could be run."""
    # These have `less` show colours, and leave its last screen in place.
    environment = {**os.environ, "LESS": os.getenv("LESS", "FX") + " -R"}
    try:
        process = subprocess.Popen(shlex.split(pager), stdin=subprocess.PIPE, env=environment)
    except (OSError, ValueError) as error:
        note(f"The pager {quoted(pager)} (PAGER) failed: {error}", "yellow")
        return False
    assert process.stdin is not None
    with suppress(BrokenPipeError, KeyboardInterrupt), process.stdin as pipe:
        pipe.write(content)
    while process.returncode is None:
        with suppress(KeyboardInterrupt):  # Ctrl-C is the pager's, which still has the terminal.
            process.wait()
    return True
