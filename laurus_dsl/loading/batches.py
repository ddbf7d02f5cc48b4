"""Rows in bounded batches, and a temporary file to keep batches in between passes."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from laurus_dsl.errors import DocumentError, UnavailableError

BATCH_ROWS = 1000
BATCH_CHARACTERS = 2 << 20
MOST_COLUMNS = 1000
LONGEST_ROW = 16 << 20


class Batch(NamedTuple):
    #: The line on which each row starts.
    lines: list[int]
    #: Each column's values, with None where a row has none.
    columns: dict[str, list[Any]]


def too_long(line: int) -> DocumentError:
    return DocumentError(f"line {line}: a row may have at most {LONGEST_ROW:,} characters.")


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise DocumentError(f"it has more than the {MOST_COLUMNS:,} columns that a load takes.")


def bounded_lines(text: TextIO, first: int = 1) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(LONGEST_ROW + 1), ""), first):
        if len(line) > LONGEST_ROW:
            raise too_long(number)
        yield line


class Spool:
    """Values, appended and then read back in order any number of times."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=4 << 20)  # noqa: SIM115
        self._sizes: list[int] = []

    def append(self, value: Any) -> None:
        try:
            self._sizes.append(self._file.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))
        except OSError as error:
            raise UnavailableError(
                f"Cannot keep the rows in a temporary file: {error.strerror}. "
                "Set TMPDIR to a directory with room."
            ) from None

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        for size in self._sizes:
            yield pickle.loads(self._file.read(size))

    def close(self) -> None:
        self._file.close()
