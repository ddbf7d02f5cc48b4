"""Every error that the library raises on purpose. Each message is fit to show as it is."""

from collections.abc import Iterable

from laurus_dsl.diagnostics import Diagnostic, abridged, apply_edits


class LaurusError(Exception):
    """The base of our errors. Commands exit with `exit_code`."""

    exit_code = 1

    def __str__(self) -> str:
        return abridged(super().__str__())


class QueryError(LaurusError, ValueError):
    """A query cannot be run. `diagnostics` holds all its problems, in order of position."""

    def __init__(self, text: str, diagnostics: Iterable[Diagnostic]) -> None:
        self.text = text
        self.diagnostics = sorted(diagnostics, key=lambda found: found.span)
        super().__init__(text, self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(
            " ".join((f"{found.message}.", *found.hints))
            for found in self.diagnostics
            if found.severity == "error"
        )

    def __repr__(self) -> str:
        return f"QueryError({str(self)!r})"

    @property
    def corrected(self) -> str | None:
        """The query with every error's fix applied, or None if some error has no fix."""
        fixes = [found.fix for found in self.diagnostics if found.severity == "error"]
        if None in fixes:
            return None
        return apply_edits(self.text, (edit for fix in fixes if fix for edit in fix.edits))


class SchemaError(LaurusError, ValueError):
    """A schema, or a change to one, is not valid."""


class DocumentError(LaurusError, ValueError):
    """A document or a data file was refused."""


class UsageError(LaurusError, ValueError):
    """An option or argument is wrong, or names a file that is missing."""

    exit_code = 2


class EngineError(LaurusError):
    """The engine refused or failed an operation."""


class UnavailableError(LaurusError):
    """The index cannot be reached: no answer from the server, or a locked directory."""

    exit_code = 2


class NoIndexError(UnavailableError):
    """The server or directory holds no index yet."""


class TimeLimitError(UnavailableError):
    """A search ran past its time limit."""


class CancelledError(LaurusError):
    """Another thread cancelled the `Deadline` that the work ran under."""
