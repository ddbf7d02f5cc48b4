"""Read and check a whole file before any of it is stored. No index is touched here."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import batched, chain, groupby, islice
from typing import BinaryIO, NamedTuple

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.progress import Progress, no_progress
from laurus_dsl.errors import DocumentError
from laurus_dsl.execute.rows import Document
from laurus_dsl.loading.batches import BATCH_ROWS, Batch, Spool
from laurus_dsl.loading.converters import Faults
from laurus_dsl.loading.layout import Layout
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.source import Source
from laurus_dsl.schema.documents import validate_document
from laurus_dsl.schema.model import Schema


class Run(NamedTuple):
    lines: list[int]
    documents: list[tuple[str, Document]]
    #: Whether these are further chunks of ids that come earlier in the file.
    are_chunks: bool


class CheckedFile:
    """A file's valid documents, kept in a temporary file until `close`."""

    def __init__(self, options: LoadOptions, report: LoadReport, *, lists: bool = True) -> None:
        self._options, self._report, self._lists = options, report, lists
        #: The vector fields that are given text, each with the first line that does so.
        self.text_for_vectors: dict[str, int] = {}
        self.embedded: dict[str, list[str]] = {}
        self._spool = Spool()
        self._rows = 0
        # The ids' hashes, to find repeats: 8 bytes a row, where a set of ids would take 100.
        self._hashes = [array("q") for _ in range(256)]
        self._repeats: set[int] = set()

    def read(
        self,
        stream: BinaryIO,
        schema: Schema | None,
        dimension_of: Callable[[str], int],
        progress: Progress = no_progress,
        size: int | None = None,
    ) -> Schema:
        """Check every row, and return `schema` with the fields that the file adds."""
        report = self._report
        source = Source(stream, self._options, schema.fields if schema else (), report)
        layout = Layout(schema, self._options, report)
        rows = 0
        with closing(Spool()) as raw:
            for batch in source:
                layout.survey(batch, typed=source.separator is None)
                raw.append(tuple(batch))
                rows += len(batch.lines)
                progress("Reading", stream.tell() if size else rows, size)
            if not rows:
                self._stop_at_bad_rows(tolerated=False)
                raise DocumentError(f"{report.source} has no rows. Nothing was stored.")
            schema = report.schema = layout.resolve(source.separator, dimension_of)
            self.embedded = layout.embedded
            for lines, columns in raw:
                self._check(Batch(lines, columns), layout, schema)
                progress("Checking", self._rows, rows)
        self._find_repeats()
        self._stop_at_bad_rows(tolerated=self._options.skip_bad_rows and report.checked > 0)
        return schema

    def _check(self, batch: Batch, layout: Layout, schema: Schema) -> None:
        faults: Faults = {}
        lines, documents = [], []
        rows = zip(batch.lines, *layout.documents(batch, faults), strict=True)
        for position, (line, document_id, fields) in enumerate(rows):
            try:
                if position in faults:
                    raise DocumentError(faults[position])
                document = validate_document(schema, document_id, fields, lists=self._lists)
            except DocumentError as error:
                # A JSON array may be all on one line.
                shared = batch.lines[max(0, position - 1) : position + 2].count(line) > 1
                where = f"Row {self._rows + position + 1:,}: " if shared else ""
                self._report.refuse(line, f"{where}{error}")
                continue
            for name in schema.vector_fields:
                if type(document.get(name)) is str:
                    self.text_for_vectors.setdefault(name, line)
            lines.append(line)
            documents.append((document_id, document))
            code = hash(document_id)
            self._hashes[code & 255].append(code)
        self._rows += len(batch.lines)
        self._report.checked += len(lines)
        self._spool.append((lines, documents))

    def _find_repeats(self) -> None:
        """Fill `_repeats` with positions. For ids a, b, a that is {2}, or under `last` {0}."""
        suspects = {
            code
            for codes in self._hashes
            if len(set(codes)) < len(codes)
            for code, count in Counter(codes).items()
            if count > 1
        }
        if not suspects:
            return
        policy, report = self._options.duplicates, self._report
        seen: dict[str, tuple[int, int]] = {}
        rows = (row for lines, batch in self._spool for row in zip(lines, batch, strict=True))
        for number, (line, (document_id, _)) in enumerate(rows):
            if hash(document_id) not in suspects:
                continue
            earlier, earlier_line = seen.setdefault(document_id, (number, line))
            if earlier == number:
                continue
            if policy == "last":
                seen[document_id] = number, line
                report.tallies["Left out rows whose id a later row has"] += 1
            elif policy == "chunks":
                report.tallies["Took rows that repeat an id as further chunks"] += 1
            else:
                report.refuse(
                    line,
                    f"The id {quoted(document_id)} is also on line {earlier_line}. "
                    "Pass --duplicates last to keep the last row, or chunks to keep all.",
                )
            self._repeats.add(earlier if policy == "last" else number)
        if policy != "chunks":
            report.checked -= len(self._repeats)

    def _stop_at_bad_rows(self, *, tolerated: bool) -> None:
        report = self._report
        if report.bad_lines and not tolerated:
            outcome = f"Nothing was stored, because of {counted(len(report.bad_lines), 'bad row')}."
            if report.checked:
                outcome += f" --skip-bad-rows stores the other {report.checked:,}."
            raise DocumentError("\n".join([*report.bad_rows(), *report.notes, outcome]))

    def runs(self, size: int) -> Iterator[Run]:
        """The documents to store, in the file's order, at most `size` at a time."""
        start = 0
        for lines, documents in self._spool:
            numbers = range(start, start + len(lines))
            for repeats, group in groupby(numbers, self._repeats.__contains__):
                if repeats and self._options.duplicates != "chunks":
                    continue
                for run in batched(group, size, strict=False):
                    part = slice(run[0] - start, run[-1] - start + 1)
                    yield Run(lines[part], documents[part], repeats)
            start = numbers.stop

    def line_of(self, number: int) -> int | None:
        """The line of the document that is stored after `number` others."""
        lines = chain.from_iterable(run.lines for run in self.runs(BATCH_ROWS))
        return next(islice(lines, number, None), None)

    def close(self) -> None:
        self._spool.close()
