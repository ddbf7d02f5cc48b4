"""Settle how a column writes its numbers and dates, or say that the file does not tell."""

from collections.abc import Mapping
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError
from laurus_dsl.loading.names import LATITUDES, LONGITUDES, folded
from laurus_dsl.loading.options import DateOrder, DecimalMark, LoadOptions
from laurus_dsl.loading.survey import Profile, Spellings


class Conventions:
    """An option decides; then the column's own cells; then the file's other columns."""

    def __init__(
        self,
        profiles: Mapping[str, Profile],
        options: LoadOptions,
        source: str,
        separator: str | None,
    ) -> None:
        self._profiles, self._options, self._source = profiles, options, source
        self._separator = separator

    def decimal_mark(self, column: str) -> DecimalMark:
        own = self._profiles[column].numbers
        mark = self._options.decimal or _proved(own, [p.numbers for p in self._profiles.values()])
        # Where decimal commas are used, spreadsheets do not separate with commas.
        no_thousands = self._separator in (",", None) or folded(column) in LATITUDES | LONGITUDES
        if no_thousands and not (mark or own.proofs or own.comma_doubt):
            return "point"
        return mark or self._harmless(column, own, "--decimal")

    def date_order(self, column: str) -> DateOrder:
        own = self._profiles[column].dates
        order = self._options.dates or _proved(own, [p.dates for p in self._profiles.values()])
        return order or self._harmless(column, own, "--dates")

    def _harmless[Choice: str](self, column: str, own: Spellings[Choice], option: str) -> Choice:
        """Either convention will do, unless a cell depends on it."""
        if doubt := own.comma_doubt or own.doubt:
            first, second = (f"{own.read(doubt.text, c)} ({option} {c})" for c in own.choices)
            raise DocumentError(
                f"{self._source}, line {doubt.line}: {quoted(doubt.text)} in {quoted(column)} "
                f"could be {first} or {second}. Say which with that option."
            )
        return next(iter(own.proofs), own.choices[0])


def _proved[Choice: str](own: Spellings[Choice], columns: list[Spellings[Any]]) -> Choice | None:
    proofs = set(own.proofs) or {
        choice for other in columns if other.misfit is None for choice in other.proofs
    }
    return proofs.pop() if len(proofs) == 1 else None
