"""What a whole column holds, learnt in one pass and in bounded memory."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from laurus_dsl.loading.cells import BOOLEANS, NO_VALUE
from laurus_dsl.loading.geojson import point_kind
from laurus_dsl.loading.options import DateOrder, DecimalMark
from laurus_dsl.nesting import parse_json
from laurus_dsl.schema.dates import iso_date
from laurus_dsl.schema.numbers import plain_number
from laurus_dsl.schema.types import FieldType

#: Numbers that `int` or `float` reads as they are: exact, and with no leading zero.
PLAIN_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})").fullmatch
PLAIN_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,30})?").fullmatch
#: Dates that both orders read alike and that documents take as they are, if they exist.
PLAIN_DATE = re.compile(
    r"(?a)\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:[0-5]\d)?)?"
).fullmatch
_CODE = re.compile(r"-?0\d|\+\d{7,}$").match  # A postal code or a telephone number.
_FRACTION = {"point": re.compile("[.．eE]").search, "comma": re.compile("[,，eE]").search}
_SCALARS = {
    bool: FieldType.BOOLEAN,
    int: FieldType.INTEGER,
    float: FieldType.FLOAT,
    bytes: FieldType.BYTES,
}
_SAMPLE = 1000


class Cell(NamedTuple):
    line: int
    text: str


class Spellings[Choice: str]:
    """Which of two conventions a column's cells follow, such as the two decimal marks.

    Of dates, `25/03/2024` is evidence of dmy, `05/03/2024` is ambiguous and `soon` is unreadable.
    """

    def __init__(self, read: Callable[[str, Choice], str | None], *choices: Choice) -> None:
        self.read, self.choices = read, choices
        #: For each convention, the first cell that only it can read.
        self.evidence: dict[Choice, Cell] = {}
        #: The first cell that the two read differently, and the first such cell with a comma.
        self.ambiguous: Cell | None = None
        self.ambiguous_comma: Cell | None = None
        #: The first cell that neither can read.
        self.unreadable: Cell | None = None
        #: Cells that can be read, less those that cannot.
        self.balance = 0

    def add(self, text: str, line: int) -> str | None:
        """Note one cell, and return a reading of it."""
        first, second = (self.read(text, choice) for choice in self.choices)
        if first is None and second is None:
            self.unreadable = self.unreadable or Cell(line, text)
        elif first is None or second is None:
            self.evidence.setdefault(self.choices[first is None], Cell(line, text))
        elif first != second:
            self.ambiguous = self.ambiguous or Cell(line, text)
            if "," in text or "，" in text:
                self.ambiguous_comma = self.ambiguous_comma or Cell(line, text)
        self.balance += 1 if first or second else -1
        return first or second

    @property
    def fits(self) -> bool:
        return self.unreadable is None and len(self.evidence) < 2


def _all_numbers(items: list[Any]) -> bool:
    try:
        sum(items)  # Several times quicker than looking at each item's type.
    except TypeError, OverflowError:
        return False
    return bool(items) and type(items[0]) is not bool


class Profile:
    """`kind` is that of the column's field, or None if it is to be inferred."""

    def __init__(self, kind: FieldType | None, *, typed: bool) -> None:
        self._kind = kind
        #: Whether values have types of their own, as in JSON, where "7" is text.
        self.typed = typed
        self.numbers = Spellings[DecimalMark](plain_number, "point", "comma")
        self.dates = Spellings[DateOrder](iso_date, "dmy", "mdy")
        #: The field types of values other than text. A list of numbers counts as its length, and
        #: any other list or object as None.
        self.shapes: set[FieldType | int | None] = set()
        self.has_values = self.has_text = self.has_fractions = self.has_codes = False
        self.all_booleans = True
        #: The decimal marks under which some cell is not written as a whole number.
        self.fractional: set[str] = set()
        self.largest = 0
        self.longest = 0
        self.sample: list[str] = []

    def add(self, lines: list[int], values: list[Any]) -> None:
        if self._kind not in (None, FieldType.INTEGER, FieldType.FLOAT, FieldType.DATETIME):
            return
        types = set(map(type, values)) - {type(None)} if self.typed else {str}
        if self._kind is None and types - {str}:
            self._add_shapes(value for value in values if type(value) not in (str, type(None)))
        if str not in types:
            return
        # Each distinct text, with a line that holds it.
        cells = {
            value: line
            for line, value in zip(reversed(lines), reversed(values), strict=True)
            if type(value) is str
        }
        self.has_values |= bool(cells)
        if self._kind is None and len(self.sample) < _SAMPLE:
            self.sample += (value[:200] for value in values if type(value) is str and value)
        for text in NO_VALUE.intersection(cells):
            del cells[text]
        if self._kind is None and not (self.typed or self.has_text):
            self._take_json(cells)
        if cells:
            self._add_text(cells)

    def _take_json(self, cells: dict[str, int]) -> None:
        """Points and vectors come as JSON in a cell."""
        if all(text.startswith(("[", "{")) for text in cells):
            try:
                self._add_shapes(map(parse_json, cells))
            except ValueError:
                return
            cells.clear()

    def _add_shapes(self, values: Iterable[Any]) -> None:
        for value in values:
            self.has_values = True
            kind = type(value)
            if kind is int:
                self.largest = max(self.largest, abs(value))
            if kind is list and _all_numbers(value):
                self.has_fractions = self.has_fractions or float in map(type, value)
                shape: FieldType | int | None = len(value)
            else:
                shape = point_kind(value) if kind is dict else _SCALARS.get(kind)
            if len(self.shapes) < 8:
                self.shapes.add(shape)

    def _add_text(self, cells: dict[str, int]) -> None:
        self.has_text = True
        self.longest = max(self.longest, max(map(len, cells)))
        self.all_booleans = self.all_booleans and all(text.lower() in BOOLEANS for text in cells)
        if self._worth_reading(self.numbers, FieldType.INTEGER, FieldType.FLOAT):
            self._add_numbers(cells)
        if self._worth_reading(self.dates, FieldType.DATETIME):
            self._add_dates(cells)

    def _add_dates(self, cells: dict[str, int]) -> None:
        with suppress(ValueError):
            if all(map(PLAIN_DATE, cells)) and all(map(datetime.fromisoformat, cells)):
                self.dates.balance += len(cells)
                return
        for text in sorted(cells, key=cells.__getitem__):
            self.dates.add(text, cells[text])

    def _worth_reading(self, spellings: Spellings[Any], *kinds: FieldType) -> bool:
        return self._kind in kinds or (self._kind is None and spellings.balance > -_SAMPLE // 10)

    def _add_numbers(self, cells: dict[str, int]) -> None:
        if self._kind is None:
            for mark in {"point", "comma"} - self.fractional:
                if any(map(_FRACTION[mark], cells)):
                    self.fractional.add(mark)
        plain = PLAIN_DECIMAL if "point" in self.numbers.evidence else PLAIN_INTEGER
        others = [text for text in cells if not plain(text)]
        self.numbers.balance += len(cells) - len(others)
        for text in sorted(others, key=cells.__getitem__):
            if number := self.numbers.add(text, cells[text]):
                self.has_codes |= bool(_CODE(number))
                if number.lstrip("+-").isdigit():
                    self.largest = max(self.largest, abs(int(number)))
