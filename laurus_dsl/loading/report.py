"""What a load did and did not store."""

from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from laurus_dsl.diagnostics import counted
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema

_MOST_REASONS = 10


@dataclass
class LoadReport:
    """`summary()` puts it into words."""

    source: str
    location: str = ""
    #: What `bad_lines` and `stopped_at` count: `line`, or `row` where a file has no lines.
    unit: str = "line"
    #: What `checked` and `stored` count: `document`, or `chunk` for a folder.
    noun: str = "document"
    #: In a load of several files, each file's own notes and bad rows.
    files: list[LoadReport] = field(default_factory=list)
    #: The schema that the rows were checked against, and those of its fields that were inferred.
    schema: Schema | None = None
    inferred: list[Field] = field(default_factory=list)
    #: Documents that passed every check.
    checked: int = 0
    #: Documents committed: always the first so many of those checked.
    stored: int = 0
    #: Documents after those, which were sent but not committed when the load stopped.
    uncertain: int = 0
    #: The line of the first document that is not known to be stored, if the load stopped.
    stopped_at: int | None = None
    #: The file of that line, in a load of several.
    stopped_in: str | None = None
    #: How many texts were longer than their embedding model reads.
    texts_cut: int = 0
    dry_run: bool = False
    bad_lines: array[int] = field(default_factory=lambda: array("q"))
    #: The earliest bad rows, as (line, reason).
    reasons: list[tuple[int, str]] = field(default_factory=list)
    #: Every way in which what is stored differs from the file.
    notes: list[str] = field(default_factory=list)
    #: How often each note that counts rows applies.
    tallies: Counter[str] = field(default_factory=Counter)

    def refuse(self, line: int, reason: str) -> None:
        self.bad_lines.append(line)
        if len(self.reasons) < _MOST_REASONS or line < self.reasons[-1][0]:
            self.reasons = sorted([*self.reasons, (line, reason)])[:_MOST_REASONS]

    @property
    def refused(self) -> int:
        return len(self.bad_lines) + sum(file.refused for file in self.files)

    def all_notes(self) -> Iterator[str]:
        for file in self.files:
            yield from (f"{file.source}: {note}" for note in file.all_notes())
        yield from self.notes
        yield from (f"{note} ({counted(rows, 'row')})." for note, rows in self.tallies.items())

    def bad_rows(self) -> Iterator[str]:
        for file in self.files:
            yield from file.bad_rows()
        for line, reason in self.reasons:
            yield f"{self.source}, {self.unit} {line}: {reason}"
        if rest := sorted(self.bad_lines)[len(self.reasons) :]:
            yield f"{counted(len(rest), 'more bad row')}, on {self.unit}s {_runs(rest)}."

    def outcome(self) -> str:
        documents = counted(self.checked, self.noun)
        if self.dry_run:
            return f"Checked {documents} in {self.source}. Nothing was stored (dry run)."
        if self.stopped_at is None:
            return f"Stored {documents} from {self.source} in {self.location}."
        unsent = self.checked - self.stored - self.uncertain
        doubtful = f", the next {self.uncertain:,} may or may not be," if self.uncertain else ""
        file = f" of {self.stopped_in}" if self.stopped_in else ""
        return (
            f"Of {documents}, the first {self.stored:,} are stored{doubtful} and the last "
            f"{unsent:,} are not. Load again from {self.unit} {self.stopped_at}{file}."
        )

    def summary(self) -> str:
        lines = []
        if self.inferred:
            width = max(len(new.name) for new in self.inferred)
            lines += ["Inferred fields:"]
            lines += [f"  {new.name:{width}}  {new.label}" for new in self.inferred]
        lines += self.all_notes()
        if self.refused:
            lines += [*self.bad_rows(), f"Left out {counted(self.refused, 'bad row')}."]
        return "\n".join([*lines, self.outcome()])


def _runs(lines: list[int], most: int = 200) -> str:
    """Sorted numbers as `3, 7-9`."""
    runs = []
    for _, pairs in groupby(enumerate(dict.fromkeys(lines)), lambda pair: pair[1] - pair[0]):
        first, *rest = (line for _, line in pairs)
        runs.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ", ".join(runs[:most]) + (f" and others up to {lines[-1]}" if runs[most:] else "")
