"""The index that a load goes into: its schema and its embedders."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.display.problems import listed
from laurus_dsl.embedding import DEFAULT_MODEL, Embedder, Model, load_model
from laurus_dsl.errors import DocumentError, SchemaError, UsageError
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.validation import validate_schema

if TYPE_CHECKING:
    from laurus_dsl.index.store import Store


class Destination:
    """Nothing changes in the index before `writing`."""

    def __init__(self, index: Store, options: LoadOptions, report: LoadReport) -> None:
        self._index, self._report = index, report
        self.existing = index.refresh_schema() if index.exists else None
        if self.existing and options.schema:
            _require_fields(self.existing, options.schema, index.location)
        elif options.schema:
            validate_schema(options.schema)
            index.engine.check_schema(options.schema)
        #: None if the load is to infer all of it.
        self.schema = self.existing or options.schema
        self._models: list[Model] = []

    def dimension_of(self, field: str) -> int:
        """The dimension for a new vector field, which gets the default model if it has none."""
        embedders = self._index.embedders
        if field not in embedders:
            embedders[field] = load_model(DEFAULT_MODEL)
            self._report.notes.append(f"{quoted(field)} is embedded with {DEFAULT_MODEL}.")
        return _dimension(embedders[field])

    def require_embedder(self, schema: Schema, name: str, where: str) -> Embedder | None:
        """Load the model now, so that a missing or unfit one stops the load before any write."""
        index, field = self._index, schema.fields[name]
        embedder = index.embedder_for(name) if self.existing else index.embedders.get(name)
        if schema.engine_embedder(field):
            return None
        if embedder is None:
            raise DocumentError(
                f"{where}: {quoted(name)} is given text and has no embedder. Pass one, as in "
                f"--embedder {name}={DEFAULT_MODEL}. Nothing was stored."
            )
        if (dimension := _dimension(embedder)) != field.dimension:
            raise UsageError(
                f"{quoted(name)} takes {field.dimension} numbers, and its embedder gives "
                f"{dimension}. Nothing was stored."
            )
        if isinstance(embedder, Model) and embedder not in self._models:
            self._models.append(embedder)
        return embedder

    @contextmanager
    def checking(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("Nothing was stored.")
            raise

    @contextmanager
    def writing(self, schema: Schema, embedded: Mapping[str, Sequence[str]]) -> Iterator[None]:
        """Give the index the schema first, and report afterwards on the texts that were cut."""
        index, report = self._index, self._report
        if self.existing is None:
            index.create_index(schema)
        else:
            for new in report.inferred:
                index.add_field(new.name, new.to_dict())
        for field, sources in embedded.items():
            index.embed_from(field, sources)
        before = {model: model.texts_cut for model in self._models}
        yield
        for model, earlier in before.items():
            if cut := model.texts_cut - earlier:
                report.texts_cut += cut
                report.notes.append(
                    f"Cut {counted(cut, 'text')} to the {model.most_tokens:,} tokens that "
                    f"{model.name} reads. A search by meaning does not see the rest."
                )


def _dimension(embedder: Embedder) -> int:
    return len(embedder(["dimension"])[0])


def _require_fields(existing: Schema, wanted: Schema, location: str) -> None:
    differing = [
        name
        for name, field in wanted.fields.items()
        if name not in existing.fields or existing.fields[name].label != field.label
    ]
    if differing:
        raise SchemaError(
            f"{location} already holds an index, which differs from the given schema in "
            f"{listed(differing)}. Leave out --schema, or load into a new index."
        )
