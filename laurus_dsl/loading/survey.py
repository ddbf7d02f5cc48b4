"""What a whole column holds, learnt in one pass and in bounded memory."""

import re
from collections import defaultdict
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
_MOST_MEMBERS = 50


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


def _from_json(cell: str | None) -> Any:
    if cell and cell.startswith(("[", "{")):
        with suppress(ValueError):
            return parse_json(cell)
    return None if cell in NO_VALUE else cell


class Profile:
    """`kind` is that of the column's field, or None if it is to be inferred."""

    def __init__(self, kind: FieldType | None, *, typed: bool) -> None:
        self._kind = kind
        #: Whether values have types of their own, as in JSON, where "7" is text.
        self.typed = typed
        #: Whether its cells are text that spells JSON.
        self._is_json = False
        self.numbers = Spellings[DecimalMark](plain_number, "point", "comma")
        self.dates = Spellings[DateOrder](iso_date, "dmy", "mdy")
        #: The field types of the values and list items other than text; None if there is none.
        self.shapes: set[FieldType | None] = set()
        self.has_lists = False
        #: The lengths of the lists of numbers, and None for any other value.
        self.lengths: set[int | None] = set()
        #: What the objects in its lists hold under each key.
        self.members: dict[str, Profile] = {}
        self.has_values = self.has_text = self.has_codes = False
        self.all_booleans = True
        #: The decimal marks under which some cell is not written as a whole number.
        self.fractional: set[str] = set()
        self.largest = 0
        self.longest = 0
        self.sample: list[str] = []

    def add(self, lines: list[int], values: list[Any]) -> None:
        if self._kind not in (None, FieldType.INTEGER, FieldType.FLOAT, FieldType.DATETIME):
            return
        self._add_values(lines, list(map(_from_json, values)) if self._is_json else values)

    def _add_values(self, lines: list[int], values: list[Any]) -> None:
        types = set(map(type, values)) - {type(None)} if self.typed else {str}
        if self._kind is None and list in types:
            lines, values = self._items(lines, values)
            types = set(map(type, values)) - {type(None)}
        elif types and self.typed:
            self.lengths.add(None)
        if self._kind is None and types - {str}:
            self._add_shapes(value for value in values if type(value) not in (str, type(None)))
        if str in types:
            self._add_cells(lines, values)

    def _add_cells(self, lines: list[int], values: list[Any]) -> None:
        # Each distinct text, with a line that holds it.
        cells = {
            value: line
            for line, value in zip(reversed(lines), reversed(values), strict=True)
            if type(value) is str
        }
        self.has_values |= bool(cells.keys() - {"[]"})
        for text in NO_VALUE.intersection(cells):
            del cells[text]
        if self._kind is None and not (self.typed or self.has_text) and self._took_json(cells):
            return
        if self._kind is None and len(self.sample) < _SAMPLE:
            self.sample += (value[:200] for value in values if type(value) is str and value)
        if cells:
            self.lengths.add(None)
            self._add_text(cells)

    def _took_json(self, cells: dict[str, int]) -> bool:
        """Points, vectors and lists come as JSON in a cell. The column is then read as JSON is."""
        if not (cells and all(text.startswith(("[", "{")) for text in cells)):
            return False
        try:
            values = list(map(parse_json, cells))
        except ValueError:
            return False
        self.typed = self._is_json = True
        self._add_values(list(cells.values()), values)
        return True

    def _items(self, lines: list[int], values: list[Any]) -> tuple[list[int], list[Any]]:
        """The cells with each list's items in its place, so that they are typed as cells are."""
        self.has_lists = True
        cells: list[tuple[int, Any]] = []
        members: dict[str, list[tuple[int, Any]]] = defaultdict(list)
        for line, value in zip(lines, values, strict=True):
            if value is None or value == []:
                continue
            is_numbers = type(value) is list and _all_numbers(value)
            if len(self.lengths) < 3:
                self.lengths.add(len(value) if is_numbers else None)
            if is_numbers:  # One number stands for all, as a vector has hundreds.
                cells.append((line, 0.5 if float in map(type, value) else max(map(abs, value))))
                continue
            for item in value if type(value) is list else [value]:
                if type(item) is dict and type(value) is list:
                    for key, member in item.items():
                        members[key].append((line, [[]] if type(member) is list else member))
                else:
                    cells.append((line, item))
        for key, found in members.items():
            self.has_values = True
            if len(self.members) <= _MOST_MEMBERS:
                profile = self.members.setdefault(key, Profile(None, typed=True))
                profile.add([line for line, _ in found], [member for _, member in found])
        return [line for line, _ in cells], [item for _, item in cells]

    @property
    def is_flat(self) -> bool:
        """Whether its values are all text, all numbers or all true and false."""
        if self.has_text:
            return not (self.shapes or self.members)
        is_plain = self.shapes <= {FieldType.INTEGER, FieldType.FLOAT}
        return (is_plain or self.shapes == {FieldType.BOOLEAN}) and not self.members

    @property
    def has_records(self) -> bool:
        """Whether it holds only lists of objects, whose own values are flat."""
        is_only = not (self.has_text or self.shapes) and 0 < len(self.members) <= _MOST_MEMBERS
        return is_only and all(each.is_flat for each in self.members.values())

    def _add_shapes(self, values: Iterable[Any]) -> None:
        for value in values:
            self.has_values = True
            kind = type(value)
            if kind is int:
                self.largest = max(self.largest, abs(value))
            self.shapes.add(point_kind(value) if kind is dict else _SCALARS.get(kind))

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
