"""Read and check whole files before any of them is stored. No index is touched here."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import batched, groupby, islice
from typing import BinaryIO, NamedTuple

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.progress import Progress, no_progress
from laurus_dsl.errors import DocumentError
from laurus_dsl.execute.rows import Document
from laurus_dsl.loading.batches import BATCH_ROWS, Batch, Spool
from laurus_dsl.loading.converters import Faults
from laurus_dsl.loading.inference import widened
from laurus_dsl.loading.layout import Layout
from laurus_dsl.loading.names import folded
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.source import Source
from laurus_dsl.loading.validating import valid_documents
from laurus_dsl.schema.documents import validate_document
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema


class Input(NamedTuple):
    name: str
    #: Called when the file's turn comes, so that a load of thousands keeps only one open.
    open: Callable[[], AbstractContextManager[BinaryIO]]


class Run(NamedTuple):
    file: LoadReport
    lines: list[int]
    documents: list[tuple[str, Document]]
    #: Whether these are further chunks of ids that come earlier.
    are_chunks: bool


class _Surveyed(NamedTuple):
    layout: Layout
    #: The numbers of the file's batches in the spool of raw rows.
    batches: range
    rows: int


class CheckedRows:
    """The valid documents of a load's files, kept in a temporary file until `close`."""

    def __init__(self, options: LoadOptions, report: LoadReport) -> None:
        self._options, self._report = options, report
        #: The vector fields that are given text, each with the first place that does so.
        self.text_for_vectors: dict[str, str] = {}
        self.embedded: dict[str, list[str]] = {}
        self._files = [report]
        self._spool = Spool()
        # The ids' hashes, to find repeats: 8 bytes a row, where a set of ids would take 100.
        self._hashes = [array("q") for _ in range(256)]
        self._repeats: set[int] = set()

    def read(
        self,
        inputs: Sequence[Input],
        schema: Schema | None,
        dimension_of: Callable[[str], int],
        progress: Progress = no_progress,
    ) -> Schema:
        """Check every row, and return `schema` with the fields that the files add."""
        report = self._report
        if len(inputs) > 1:
            self._files = report.files = [LoadReport(each.name) for each in inputs]
        with closing(Spool()) as raw:
            surveys = {
                number: survey
                for number, each in enumerate(inputs)
                if (survey := self._survey(each, self._files[number], schema, raw, progress))
            }
            if not surveys:
                self._stop_at_bad_rows(tolerated=False)
                raise DocumentError(f"{report.source} has no rows. Nothing was stored.")
            schema = report.schema = self._resolve(surveys, schema, dimension_of)
            done, total = 0, sum(survey.rows for survey in surveys.values())
            for number, (layout, batches, _) in surveys.items():
                above = 0
                for batch in raw.part(batches):
                    self._check(number, batch, above, layout, schema)
                    above += len(batch.lines)
                    progress("Checking", done + above, total)
                done += above
        self._find_repeats()
        self._stop_at_bad_rows(tolerated=self._options.skip_bad_rows and report.checked > 0)
        return schema

    def _survey(
        self, given: Input, file: LoadReport, schema: Schema | None, raw: Spool, progress: Progress
    ) -> _Surveyed | None:
        first, rows, layout = len(raw), 0, None
        with given.open() as stream:
            declared = schema.fields if schema else {}
            source = Source(stream, self._options, declared, file, raw.since(first))
            for batch in source:
                layout = layout or Layout(schema, self._options, source.dialect, file)
                layout.survey(batch)
                raw.append(batch)
                rows += len(batch.lines)
                progress("Reading", *source.progress(rows))
        if not (layout and rows):
            if file is not self._report:
                file.notes.append("It has no rows.")
            return None
        return _Surveyed(layout, range(first, len(raw)), rows)

    def _resolve(
        self,
        surveys: dict[int, _Surveyed],
        given: Schema | None,
        dimension_of: Callable[[str], int],
    ) -> Schema:
        """Each file infers its own fields; then all take those that hold every file's values."""
        columns = dict.fromkeys(name for each in surveys.values() for name in each.layout.columns)
        shared: dict[str, Field] = {}
        for number, (layout, _, _) in surveys.items() if len(surveys) > 1 else ():
            notes = self._files[number].notes.copy()
            layout.resolve(dimension_of, columns, {})
            self._files[number].notes = notes
            for field in layout.inferred:
                key = folded(field.name)
                shared[key] = widened(shared.get(key, field), field, layout.text_style)
        inferred: dict[str, Field] = {}
        for layout, _, _ in surveys.values():
            layout.resolve(dimension_of, columns, shared)
            inferred |= {field.name: field for field in layout.inferred}
            self.embedded |= layout.embedded
        self._report.inferred = list(inferred.values())
        prose = [name for name, field in inferred.items() if field.is_analysed]
        schema = given or Schema({"fields": {}, "default_fields": prose})
        return schema.with_fields(inferred.values())

    def _check(self, number: int, batch: Batch, above: int, layout: Layout, schema: Schema) -> None:
        """Check a batch of file `number`, which has so many rows `above` it."""
        faults: Faults = {}
        ids, columns = layout.values(batch, faults)
        lines = batch.lines
        if not faults and (valid := valid_documents(schema, ids, columns)) is not None:
            documents = list(zip(ids, valid, strict=True))
        else:
            file, lines, documents = self._files[number], [], []
            for position, (line, document_id) in enumerate(zip(batch.lines, ids, strict=True)):
                fields = {name: values[position] for name, values in columns.items()}
                try:
                    if position in faults:
                        raise DocumentError(faults[position])
                    document = validate_document(schema, document_id, fields)
                except DocumentError as error:
                    # A JSON array may be all on one line.
                    shared = batch.lines[max(0, position - 1) : position + 2].count(line) > 1
                    where = f"Row {above + position + 1:,}: " if shared else ""
                    file.refuse(line, f"{where}{error}")
                    continue
                for name in schema.vector_fields:
                    if type(document.get(name)) is str and name not in self.text_for_vectors:
                        self.text_for_vectors[name] = f"{file.source}, {file.unit} {line}"
                lines.append(line)
                documents.append((document_id, document))
        for document_id, _ in documents:
            code = hash(document_id)
            self._hashes[code & 255].append(code)
        self._report.checked += len(lines)
        self._spool.append((number, lines, documents))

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
        seen: dict[str, tuple[int, LoadReport, int]] = {}
        rows = (
            (self._files[file], line, document_id)
            for file, lines, documents in self._spool
            for line, (document_id, _) in zip(lines, documents, strict=True)
        )
        for number, (file, line, document_id) in enumerate(rows):
            if hash(document_id) not in suspects:
                continue
            earlier, other, earlier_line = seen.setdefault(document_id, (number, file, line))
            if earlier == number:
                continue
            if policy == "last":
                seen[document_id] = number, file, line
                report.tallies["Left out rows whose id a later row has"] += 1
            elif policy == "chunks":
                report.tallies["Took rows that repeat an id as further chunks"] += 1
            else:
                where = "" if other is file else f" of {other.source}"
                file.refuse(
                    line,
                    f"The id {quoted(document_id)} is also on {other.unit} {earlier_line}{where}. "
                    "Pass --duplicates last to keep the last row, or chunks to keep all.",
                )
            self._repeats.add(earlier if policy == "last" else number)
        if policy != "chunks":
            report.checked -= len(self._repeats)

    def _stop_at_bad_rows(self, *, tolerated: bool) -> None:
        report = self._report
        if report.refused and not tolerated:
            outcome = f"Nothing was stored, because of {counted(report.refused, 'bad row')}."
            if report.checked:
                outcome += f" --skip-bad-rows stores the other {report.checked:,}."
            raise DocumentError("\n".join([*report.bad_rows(), *report.all_notes(), outcome]))

    def runs(self, size: int) -> Iterator[Run]:
        """The documents to store, in the file's order, at most `size` at a time."""
        start = 0
        for file, lines, documents in self._spool:
            numbers = range(start, start + len(lines))
            for repeats, group in groupby(numbers, self._repeats.__contains__):
                if repeats and self._options.duplicates != "chunks":
                    continue
                for run in batched(group, size, strict=False):
                    part = slice(run[0] - start, run[-1] - start + 1)
                    yield Run(self._files[file], lines[part], documents[part], repeats)
            start = numbers.stop

    def place_of(self, number: int) -> tuple[LoadReport, int] | None:
        """The file and line of the document that is stored after `number` others."""
        places = ((run.file, line) for run in self.runs(BATCH_ROWS) for line in run.lines)
        return next(islice(places, number, None), None)

    def close(self) -> None:
        self._spool.close()
