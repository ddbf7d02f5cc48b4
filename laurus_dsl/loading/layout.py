"""Which columns feed which fields, and the documents that result."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from laurus_dsl.diagnostics import closest, quoted
from laurus_dsl.display.problems import listed
from laurus_dsl.embedding import source_text
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading.batches import Batch, Dialect, check_width
from laurus_dsl.loading.conventions import Conventions
from laurus_dsl.loading.converters import Faults, converter, members, points
from laurus_dsl.loading.geojson import POINT_FIELD
from laurus_dsl.loading.inference import (
    TextStyle,
    infer_field,
    infer_list,
    keyword_field,
    new_field,
    why_number,
    why_text,
)
from laurus_dsl.loading.names import (
    ID_NAMES,
    LATITUDES,
    LONGITUDES,
    field_name,
    folded,
    matching,
    named_column,
)
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.loading.survey import Profile
from laurus_dsl.schema.fields import Embedding, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.names import plain_name
from laurus_dsl.schema.types import FieldType


class Layout:
    """`survey` every batch, then `resolve` the schema, then make each batch's `values`."""

    def __init__(
        self, schema: Schema | None, options: LoadOptions, dialect: Dialect, report: LoadReport
    ) -> None:
        self._given, self._options, self._report = schema, options, report
        self._dialect, self.text_style = dialect, TextStyle.of(schema, options.language)
        self._declared = schema.fields if schema else {}
        self._profiles: dict[str, Profile] = {}
        #: Each column's field name, whether or not the schema has that field.
        self._names: dict[str, str] = {}
        self._id_column: str | None = None
        #: The new fields that all files of the load share, by folded name.
        self._shared: Mapping[str, Field] = {}
        #: The fields that the file adds to the schema.
        self.inferred: list[Field] = []
        #: The source fields of each vector field that `--embed` names.
        self.embedded: dict[str, list[str]] = {}
        #: For each field, the columns that feed it and how its values are made from theirs.
        self._feeds: dict[str, tuple[Sequence[str], Callable[..., list[Any]]]] = {}

    @property
    def columns(self) -> Collection[str]:
        return self._profiles.keys()

    def survey(self, batch: Batch) -> None:
        for column, values in batch.columns.items():
            if column not in self._profiles:
                check_width(len(self._profiles) + 1)
                name = self._names[column] = self._field_name(column)
                kind = self._declared[name].kind if name in self._declared else None
                self._profiles[column] = Profile(kind, typed=self._dialect.typed)
            self._profiles[column].add(batch.lines, values)

    def _field_name(self, column: str) -> str:
        if renamed := matching(column, self._options.rename):
            return self._options.rename[renamed]
        is_header, is_classic = self._dialect.has_header, self.text_style.is_classic
        declared = matching(column, self._declared) or matching(plain_name(column), self._declared)
        return declared or field_name(column, is_header=is_header, is_classic=is_classic)

    def resolve(
        self,
        dimension_of: Callable[[str], int],
        all_columns: Collection[str],
        shared: Mapping[str, Field],
    ) -> None:
        """Choose each column's field. `all_columns` are those of every file of the load."""
        options = self._options
        self._shared, self._feeds, self.inferred = shared, {}, []
        conventions = Conventions(self._profiles, options, self._report, self._dialect.separator)
        for column in options.rename:
            named_column(column, all_columns, "--rename")
        self._id_column = self._find_id()
        targets = self._obvious_targets()
        for name in options.skip:
            named_column(name, [*all_columns, *targets], "--skip")
        skipped = {matching(name, [*self._profiles, *targets]) or name for name in options.skip}
        point_columns = self._point_columns(skipped)
        used = {column for columns in point_columns.values() for column in columns}
        for name, columns in options.embed.items():
            found = [named_column(column, self._profiles, "--embed") for column in columns]
            self._add_embedding(name, found, dimension_of)
            if self._given and self._given.dynamic_field_policy != "Dynamic":
                used.update(found)
        for name, recorded in self._given.embeddings.items() if self._given else ():
            if name not in options.embed and name not in self._names.values():
                used.update(self._embed_as_before(name, recorded, dimension_of))
        undeclared = []
        for column, name in self._names.items():
            if column in skipped or (column == self._id_column and "_id" in (column, name)):
                continue
            if name in self._declared:
                self._add_column(column, self._declared[name], conventions)
            elif column == self._id_column:
                if self._given is None and name != "id":
                    self._add_column(column, self._new(keyword_field(name)), conventions)
            elif self._profiles[column].has_records and not self.text_style.is_classic:
                self._add_members(column)
            elif self._given is None or column not in used:
                undeclared.append(column)
        self._add_undeclared(undeclared, conventions)
        for name, columns in point_columns.items():
            self._add_point(name, columns, conventions)

    def _find_id(self) -> str | None:
        if self._options.new_ids:
            return None
        if self._options.id:
            wrapped = "_id" in self._profiles and self._options.id == "id"
            return "_id" if wrapped else named_column(self._options.id, self._profiles, "--id")
        renames = {matching(old, self._profiles): new for old, new in self._options.rename.items()}
        for column, name in renames.items():
            if column and name in ID_NAMES:
                return column
        for name in ID_NAMES:
            for column in self._profiles:
                if column.casefold() == name:
                    return column
        raise DocumentError(
            f"{self._report.source} has no `id` column. Choose one of {listed(self._profiles)} "
            "with --id NAME, or pass --new-ids."
            + (" If the table has no header, pass --columns." if self._dialect.has_header else "")
        )

    def _feed(self, name: str, columns: Sequence[str], make: Callable[..., list[Any]]) -> None:
        if name in self._feeds:
            raise DocumentError(
                f"Both {listed(self._feeds[name][0])} and {listed(columns)} would fill the field "
                f"{quoted(name)}. Use --rename COLUMN=FIELD or --skip COLUMN."
            )
        self._feeds[name] = columns, make

    def _new(self, field: Field) -> Field:
        name = field.name
        if name != field_name(name, is_header=False, is_classic=self.text_style.is_classic):
            other = quoted(plain_name(name))
            raise UsageError(f"{quoted(name)} cannot name a field of this index. Try {other}.")
        field = self._shared.get(folded(field.name), field)
        self.inferred.append(field)
        return field

    def _add_column(self, column: str, field: Field, conventions: Conventions) -> None:
        if folded(column) != folded(field.name) and not matching(column, self._options.rename):
            self._report.notes.append(
                f"Queries name the column {quoted(column)} as {quoted(field.name, 200)}; "
                "--rename COLUMN=FIELD chooses another name."
            )
        self._feed(field.name, [column], converter(column, field, conventions, self._report))

    def _add_undeclared(self, columns: list[str], conventions: Conventions) -> None:
        notes = self._report.notes
        profiles, is_classic = self._profiles, self.text_style.is_classic
        # A classic index stores an empty list as text.
        filled = {
            c for c in columns if profiles[c].has_values or is_classic * profiles[c].has_lists
        }
        if empty := [column for column in columns if column not in filled]:
            notes.append(f"No field was made for {listed(empty)}, which had no values.")
        columns = [column for column in columns if column not in empty]
        policy = self._given.dynamic_field_policy if self._given else "Dynamic"
        if columns and policy == "Strict":
            near = closest(columns[0], self._declared.keys() - self._feeds.keys())
            raise DocumentError(
                f"The schema is strict and has no field for {listed(columns)}. "
                f"Use --rename {f'{columns[0]}={near}' if near else 'COLUMN=FIELD'} "
                "or --skip COLUMN."
            )
        if columns and policy == "Ignore":
            notes.append(f"Left out {listed(columns)}: the schema ignores undeclared fields.")
            return
        for column in columns:
            profile = self._profiles[column]
            mark = partial(conventions.decimal_mark, column)
            field = infer_field(self._names[column], profile, mark, self.text_style)
            if reason := why_text(field, profile, self._report.unit) or why_number(field, profile):
                notes.append(reason)
            self._add_column(column, self._new(field), conventions)

    def _add_members(self, column: str) -> None:
        """A list of objects gives one list for each of their keys."""
        policy = self._given.dynamic_field_policy if self._given else "Dynamic"
        for key, profile in self._profiles[column].members.items():
            name = field_name(f"{self._names[column]}.{key}", is_header=False, is_classic=False)
            field = self._declared.get(name)
            if field is None and policy == "Strict":
                raise DocumentError(f"The schema is strict and has no field {quoted(name)}.")
            if field is None and policy == "Dynamic" and profile.has_values:
                field = self._new(infer_list(name, profile, self.text_style))
            if field is not None:
                self._feed(field.name, [column], members(key))

    def _point_columns(self, skipped: set[str]) -> dict[str, list[str]]:
        """The points that were asked for, or else the obvious one."""
        if self._options.points:
            return {
                name: [named_column(column, self._profiles, "--point") for column in columns]
                for name, columns in self._options.points.items()
            }
        pair = [
            [c for c in self._profiles if folded(c) in names and c not in skipped]
            for names in (LATITUDES, LONGITUDES)
        ]
        if any(len(found) != 1 for found in pair):
            return {}
        columns = [found[0] for found in pair]
        profiles = [self._profiles[column] for column in columns]
        numeric = all(p.numbers.fits and p.has_values for p in profiles)
        targets = self._obvious_targets() if self._given or numeric else []
        if len(targets) != 1 or targets[0] in {*self._names.values(), *skipped}:
            return {}
        self._report.notes.append(
            f"{quoted(targets[0])} is made from {listed(columns)}; --skip {targets[0]} omits it."
        )
        return {targets[0]: columns}

    def _obvious_targets(self) -> list[str]:
        if self._given is None:
            return [POINT_FIELD]
        return [name for name, field in self._declared.items() if field.kind == FieldType.GEO]

    def _add_point(self, name: str, columns: list[str], conventions: Conventions) -> None:
        kinds = {2: (FieldType.GEO, FieldType.GEO3D), 3: (FieldType.GEO3D,)}.get(len(columns))
        if kinds is None:
            raise UsageError("--point takes FIELD=LAT,LON or FIELD=LAT,LON,ALTITUDE.")
        field = self._declared.get(name) or self._new(new_field(name, kinds[0]))
        if field.kind not in kinds:
            raise UsageError(f"--point: {quoted(name)} is {field.label}, not {' or '.join(kinds)}.")
        number = new_field(name, FieldType.FLOAT)
        readers = [converter(column, number, conventions, self._report) for column in columns]

        def make(*arguments: Any) -> list[Any]:
            *parts, faults = arguments
            numbers = [read(part, faults) for read, part in zip(readers, parts, strict=True)]
            return points(columns, numbers, field.kind, faults, self._report)

        self._feed(name, columns, make)

    def _embed_as_before(
        self, name: str, recorded: Embedding, dimension_of: Callable[[str], int]
    ) -> list[str]:
        """Fill a vector field as the index records. Returns the columns that only serve that."""
        if not recorded.sources:
            raise UsageError(
                f"The file has no {quoted(name)}, and the index does not record which columns fill "
                f"it. Pass --embed {name}=COLUMN,… so that the documents keep their vectors."
            )
        columns = {field: column for column, field in self._names.items()}
        if self._id_column:
            columns["_id"] = self._id_column
        found = [columns[source] for source in recorded.sources if source in columns]
        if found:
            self._add_embedding(name, found, dimension_of)
            self.embedded.pop(name)
        return found if self._given and self._given.dynamic_field_policy != "Dynamic" else []

    def _add_embedding(
        self, name: str, columns: list[str], dimension_of: Callable[[str], int]
    ) -> None:
        field = self._declared.get(name)
        if field is None:
            self._new(new_field(name, FieldType.FLAT, dimension=dimension_of(name)))
        elif not field.is_vector:
            raise UsageError(f"--embed: {quoted(name)} is {field.label}, not a vector field.")
        self._feed(
            name, columns, lambda *parts: list(map(source_text, zip(*parts[:-1], strict=True)))
        )
        self.embedded[name] = [
            "_id" if each == self._id_column else self._names[each] for each in columns
        ]

    def values(self, batch: Batch, faults: Faults) -> tuple[list[str], dict[str, list[Any]]]:
        """The rows' ids and each field's values. Those of rows in `faults` mean nothing."""
        absent = [None] * len(batch.lines)
        ids = self._ids(batch.columns, absent, faults)
        fields = {
            name: make(*(batch.columns.get(column, absent) for column in columns), faults)
            for name, (columns, make) in self._feeds.items()
            if not batch.columns.keys().isdisjoint(columns)
        }
        return ids, fields

    def _ids(
        self, columns: Mapping[str, list[Any]], absent: list[Any], faults: Faults
    ) -> list[str]:
        if self._id_column is None:
            return [uuid4().hex for _ in absent]
        ids = columns.get(self._id_column, absent).copy()
        name = "id" if self._id_column == "_id" else self._id_column
        for position, value in enumerate(ids):
            if type(value) is int:
                ids[position] = str(value)
            elif value is None or value == "":
                faults[position] = f"The row has no {quoted(name)}."
            elif type(value) is not str:
                faults[position] = f"The row's {quoted(name)} must be text or a whole number."
        return ids
