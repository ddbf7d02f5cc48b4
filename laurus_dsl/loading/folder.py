"""Load a folder of Markdown and text files as chunks. Loading again stores only what changed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.problems import listed
from laurus_dsl.display.progress import Progress
from laurus_dsl.embedding import Model, source_text
from laurus_dsl.errors import DocumentError, EngineError, LaurusError, SchemaError, UsageError
from laurus_dsl.index.index import Index
from laurus_dsl.loading.batches import BATCH_ROWS, LONGEST_ROW, Spool
from laurus_dsl.loading.chunking import chunks
from laurus_dsl.loading.destination import Destination
from laurus_dsl.loading.formats import undecodable, why_not_text
from laurus_dsl.loading.inference import TextStyle, keyword_field, new_field
from laurus_dsl.loading.names import named_column
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.storing import COMMIT_EVERY, EMBEDDED_AT_ONCE, deferred_interrupt
from laurus_dsl.schema.documents import validate_id
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

type _Chunks = list[dict[str, Any]]

_MARKDOWN = (".md", ".markdown", ".mdx")
_EXTENSIONS = (*_MARKDOWN, ".txt", ".text", ".rst")
_CHARACTERS_WITHOUT_A_MODEL = 1000
_OPTIONS = {"schema", "embed", "encoding", "prune", "skip_bad_rows", "dry_run", "language"}
_UNFINISHED = "Only some files may be stored. Load the folder again to finish."


def load_folder(index: Index, name: str, options: LoadOptions, progress: Progress) -> LoadReport:
    _require_folder_options(options)
    root = Path(name).expanduser().resolve()
    report = LoadReport(name, index.location, dry_run=options.dry_run, noun="chunk")
    destination = Destination(index, options, report)
    with closing(Spool()) as changed:
        with destination.checking():
            asked = {field: _sources(columns) for field, columns in options.embed.items()}
            schema = report.schema = _schema(destination, asked, options.language, report)
            known = {field: each.sources for field, each in schema.embeddings.items()}
            embedded = {field: sources for field, sources in (known | asked).items() if sources}
            models = {
                field: destination.require_embedder(schema, field, name) for field in embedded
            }
            notes = _Notes(root, options.encoding, embedded, models)
            reusable = [field for field in embedded if tuple(embedded[field]) == known.get(field)]
            paths = dict(_note_files(root))
            gone = _gone(index, root, paths) if destination.existing else []
            if not (paths or gone):
                raise DocumentError(f"{name} has no {', '.join(_EXTENSIONS)} files.")
            faults: list[str] = []
            files: Counter[str] = Counter()
            for done, (id, path) in enumerate(paths.items()):
                progress("Reading", done, len(paths))
                try:
                    new = notes.chunks(validate_id(id), path)
                except DocumentError as error:
                    faults.append(str(error))
                    continue
                old = index.get_documents(id) if destination.existing else []
                state = notes.compare(id, old, new, reusable)
                files[state] += 1
                if state != "unchanged" and (old or new):
                    changed.append((id, new))
                    report.checked += len(new)
            _report_files(report, options, files, faults, gone)
        if not options.dry_run:
            with destination.writing(schema, asked):
                size = EMBEDDED_AT_ONCE if embedded else BATCH_ROWS
                _store(index, changed, gone if options.prune else [], size, report, progress)
    return report


def _require_folder_options(options: LoadOptions) -> None:
    usual = LoadOptions()
    for name in LoadOptions.__struct_fields__:
        given = getattr(options, name)
        if name not in _OPTIONS and given and given != getattr(usual, name):
            raise UsageError(f"--{name.replace('_', '-')} does not apply to a folder of notes.")


def _sources(columns: Sequence[str]) -> list[str]:
    found = (named_column(column, ("id", "heading", "text"), "--embed") for column in columns)
    return ["_id" if column == "id" else column for column in found]


def _schema(
    destination: Destination, asked: Mapping[str, object], language: str | None, report: LoadReport
) -> Schema:
    schema = destination.schema or Schema({"fields": {}, "default_fields": ["text", "heading"]})
    style = TextStyle.of(destination.schema, language)
    # `folder` tells this folder's documents from others, which pruning must leave alone.
    others = new_field("line", FieldType.INTEGER), keyword_field("folder")
    for wanted in (style.prose("text"), style.prose("heading"), *others):
        field = schema.fields.get(wanted.name)
        if field is None:
            report.inferred.append(wanted)
        elif field.kind != wanted.kind or not field.stored:
            raise SchemaError(
                f"A folder's chunks need {quoted(wanted.name)} to be a stored {wanted.label} "
                "field. Load it into a new index."
            )
    for name in asked:
        if name not in schema.fields:
            dimension = destination.dimension_of(name)
            report.inferred.append(new_field(name, FieldType.FLAT, dimension=dimension))
        elif not schema.fields[name].is_vector:
            raise UsageError(f"--embed: {quoted(name)} is not a vector field.")
    return schema.with_fields(report.inferred)


def _note_files(root: Path) -> Iterator[tuple[str, Path]]:
    """Each note by its id. Hidden files and folders, such as `.git`, are left out."""

    def refuse(error: OSError) -> None:  # Or its files would seem to be gone.
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.")

    for folder, folders, names in root.walk(on_error=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = folder / name
            if name.lower().endswith(_EXTENSIONS) and name[0] != "." and path.is_file():
                yield path.relative_to(root).as_posix(), path


def _gone(index: Index, root: Path, present: Mapping[str, Path]) -> list[str]:
    """The ids that were loaded from this folder and have no file in it now."""
    if "folder" not in index.schema.fields:
        return []
    if index.uncommitted:
        index.commit()
    scan = index.scan(fields=["folder"])
    ids = {hit.id for hit in scan if hit.fields.get("folder") == str(root)}
    if not scan.complete:
        raise EngineError("Cannot list the documents of the index. Nothing was stored.")
    return sorted(ids - present.keys())


class _Notes:
    """Reads a folder's files as chunks that fit every embedding model."""

    def __init__(
        self,
        root: Path,
        encoding: str,
        embedded: Mapping[str, Sequence[str]],
        embedders: Mapping[str, Callable[..., object] | None],
    ) -> None:
        self._root, self._encoding, self._embedded = str(root), encoding, embedded
        self._models = {
            field: model
            for field, model in embedders.items()
            if isinstance(model, Model) and "text" in embedded[field]
        }

    def chunks(self, id: str, path: Path) -> _Chunks:
        def fits(heading: str | None, text: str) -> bool:
            if not self._models:
                return len(text) <= _CHARACTERS_WITHOUT_A_MODEL
            chunk = {"heading": heading, "text": text}
            # Beside a heading that fills the model by itself, no text would ever fit.
            return all(
                model.fits(self._source(id, chunk, field))
                or (
                    not model.fits(self._source(id, chunk | {"text": "x"}, field))
                    and model.fits(text)
                )
                for field, model in self._models.items()
            )

        found = chunks(self._read(id, path), fits, markdown=id.lower().endswith(_MARKDOWN))
        return [{**chunk._asdict(), "folder": self._root} for chunk in found]

    def compare(self, id: str, old: _Chunks, new: _Chunks, reusable: Sequence[str]) -> str:
        """What became of a file. Chunks of `new` whose text is in `old` take its vectors."""
        for field in reusable:
            vectors = {self._source(id, chunk, field): chunk.get(field) for chunk in old}
            for chunk in new:
                chunk[field] = vectors.get(self._source(id, chunk, field))
        if not old:
            return "new" if new else "empty"
        if any(chunk.get("folder") != self._root for chunk in old):
            return "replacing a document from elsewhere"
        before, after = (
            Counter(tuple(map(chunk.get, ("text", "heading", "line", "folder"))) for chunk in each)
            for each in (old, new)
        )
        embedded = all(
            chunk.get(field) is not None or not self._source(id, chunk, field)
            for chunk in new
            for field in self._embedded
        )
        return "unchanged" if before == after and embedded else "changed"

    def _source(self, id: str, chunk: Mapping[str, Any], field: str) -> str:
        values = (id if name == "_id" else chunk.get(name) for name in self._embedded[field])
        return source_text(values) or ""

    def _read(self, id: str, path: Path) -> str:
        try:
            with open(path, "rb") as file:
                data = file.read(LONGEST_ROW + 1)
            if len(data) > LONGEST_ROW:
                raise DocumentError(f"{id} has more than the {LONGEST_ROW:,} bytes of a note.")
            if cause := why_not_text(data[:16], self._encoding):
                raise DocumentError(f"{id} {cause}")
            return data.decode(self._encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeError:
            raise DocumentError(f"{id} {undecodable(self._encoding)}") from None
        except LookupError:
            raise UsageError(
                f"--encoding: there is no encoding {quoted(self._encoding)}."
            ) from None
        except OSError as error:
            raise DocumentError(f"Cannot read {id}: {error.strerror}.") from None


def _report_files(
    report: LoadReport,
    options: LoadOptions,
    files: Counter[str],
    faults: list[str],
    gone: list[str],
) -> None:
    bad = counted(len(faults), "bad file")
    if faults and not options.skip_bad_rows:
        outcome = f"Nothing was stored, because of {bad}. --skip-bad-rows stores the others."
        raise DocumentError("\n".join([*faults[:10], outcome]))
    if faults:
        report.notes += [*faults, f"Left out {bad}."]
    if files:
        report.notes.append(f"Files: {', '.join(f'{n:,} {state}' for state, n in files.items())}.")
    if gone:
        what = f"{counted(len(gone), 'file')} no longer in the folder"
        deleted = "Would delete" if options.dry_run else "Deleted"
        report.notes.append(
            f"{deleted} {what}: {listed(gone)}."
            if options.prune
            else f"The index still has {what}: {listed(gone)}. Pass --prune to delete them."
        )


def _store(
    index: Index, changed: Spool, gone: list[str], size: int, report: LoadReport, progress: Progress
) -> None:
    firsts: list[tuple[str, Any]] = []
    others: list[tuple[str, Any]] = []
    sent = 0
    try:
        with deferred_interrupt() as interrupted:
            for number, (id, new) in enumerate(changed, 1):
                if not new:
                    index.delete_documents(id)
                firsts += ((id, chunk) for chunk in new[:1])
                others += ((id, chunk) for chunk in new[1:])
                if len(firsts) + len(others) >= size or number == len(changed):
                    progress("Storing", sent, report.checked)
                    sent += index.put_documents(firsts) + index.add_documents(others)
                    firsts, others = [], []
                    if interrupted:
                        break
                    if index.uncommitted >= COMMIT_EVERY:
                        index.commit()
            for id in () if interrupted else gone:
                index.delete_documents(id)
            progress("Committing", sent, None)
            index.commit()
            report.stored = sent
        if interrupted:
            raise KeyboardInterrupt
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(_UNFINISHED)
        raise
    except LaurusError as error:
        index.uncommitted = 0  # Or closing would try to commit, fail too, and hide this error.
        error.args = (f"{error}\n{_UNFINISHED}",)
        raise
