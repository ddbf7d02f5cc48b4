"""Decide how a column writes its numbers and dates, or say that the file does not tell."""

from collections.abc import Mapping
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError
from laurus_dsl.loading.names import LATITUDES, LONGITUDES, folded
from laurus_dsl.loading.options import DateOrder, DecimalMark, LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.survey import Profile, Spellings


class Conventions:
    """An option decides; then the column's own cells; then the file's other columns."""

    def __init__(
        self,
        profiles: Mapping[str, Profile],
        options: LoadOptions,
        report: LoadReport,
        separator: str | None,
    ) -> None:
        self._profiles, self._options, self._report = profiles, options, report
        self._separator = separator

    def decimal_mark(self, column: str) -> DecimalMark:
        own = self._profiles[column].numbers
        mark = self._options.decimal or _evident(own, [p.numbers for p in self._profiles.values()])
        # `1.234` is a decimal in JSON, in coordinates and in comma-separated files, since
        # spreadsheets that write decimal commas separate with `;`.
        no_thousands = self._separator in (",", None) or folded(column) in LATITUDES | LONGITUDES
        if no_thousands and not (mark or own.evidence or own.ambiguous_comma):
            return "point"
        return mark or self._require_unambiguous(column, own, "--decimal")

    def date_order(self, column: str) -> DateOrder:
        own = self._profiles[column].dates
        order = self._options.dates or _evident(own, [p.dates for p in self._profiles.values()])
        return order or self._require_unambiguous(column, own, "--dates")

    def _require_unambiguous[Choice: str](
        self, column: str, own: Spellings[Choice], option: str
    ) -> Choice:
        """Pick either convention if all cells read the same under both, and raise otherwise."""
        if cell := own.ambiguous_comma or own.ambiguous:
            first, second = (f"{own.read(cell.text, c)} ({option} {c})" for c in own.choices)
            raise DocumentError(
                f"{self._report.source}, {self._report.unit} {cell.line}: {quoted(cell.text)} in "
                f"{quoted(column)} could be {first} or {second}. Say which with that option."
            )
        return next(iter(own.evidence), own.choices[0])


def _evident[Choice: str](own: Spellings[Choice], columns: list[Spellings[Any]]) -> Choice | None:
    evidence = set(own.evidence) or {
        choice for other in columns if other.unreadable is None for choice in other.evidence
    }
    return evidence.pop() if len(evidence) == 1 else None
