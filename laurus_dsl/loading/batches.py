"""Rows in bounded batches, and a temporary file to keep batches in between passes."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from laurus_dsl.errors import DocumentError, UnavailableError
from laurus_dsl.schema.documents import LARGEST_DOCUMENT

BATCH_ROWS = 1000
BATCH_CHARACTERS = 2 << 20
MOST_COLUMNS = 1000
LONGEST_ROW = LARGEST_DOCUMENT


class Batch(NamedTuple):
    #: The line on which each row starts.
    lines: list[int]
    #: Each column's values, with None where a row has none.
    columns: dict[str, list[Any]]


class Dialect(NamedTuple):
    """How a format writes its columns and values."""

    #: Whether values have types of their own, as in JSON, where "7" is text.
    typed: bool
    #: Headers are capitalised for looks, so only keys keep their letter case in fields' names.
    has_header: bool
    separator: str | None = None


RECORDS = Dialect(typed=True, has_header=False)


def no_room(error: OSError) -> UnavailableError:
    return UnavailableError(
        f"Cannot keep the rows in a temporary file: {error.strerror}. "
        "Set TMPDIR to a directory with room."
    )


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
        #: Where each value starts, and where the last one ends.
        self._offsets = [0]

    def append(self, value: Any) -> None:
        try:
            self._file.seek(self._offsets[-1])
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._offsets.append(self._file.tell())
        except OSError as error:
            raise no_room(error) from None

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[Any]:
        return self.since(0)

    def since(self, first: int) -> Iterator[Any]:
        """The values from number `first` to the last that there is when iteration starts."""
        yield from self.part(range(first, len(self)))

    def part(self, numbers: range) -> Iterator[Any]:
        for number in numbers:
            start, end = self._offsets[number : number + 2]
            self._file.seek(start)
            yield pickle.loads(self._file.read(end - start))

    def close(self) -> None:
        self._file.close()
