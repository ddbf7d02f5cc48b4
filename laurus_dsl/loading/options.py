"""The choices that a load offers."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from laurus_dsl.schema.model import Schema

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]
Quotes = Literal["csv", "text"]


class LoadOptions(Struct, frozen=True, kw_only=True):
    """Columns may be named in any letter case and spacing."""

    #: The column of document ids; by default `_id` or `id`.
    id: str | None = None
    #: Give every row a random id.
    new_ids: bool = False
    #: What to do with rows that share an id: refuse them, keep the last, or keep all as chunks.
    duplicates: Literal["refuse", "last", "chunks"] = "refuse"
    #: The schema to create the index with, if there is none. Otherwise one is inferred.
    schema: Schema | None = None
    #: Point fields, each with its latitude, longitude and perhaps altitude columns.
    points: Mapping[str, Sequence[str]] = {}
    #: Vector fields, each with the columns whose text is embedded into it.
    embed: Mapping[str, Sequence[str]] = {}
    #: A code such as `en`. New text fields then match every form of a word.
    language: str | None = None
    #: Field names by column.
    rename: Mapping[str, str] = {}
    #: Columns to leave out.
    skip: Collection[str] = ()
    #: An extension such as `csv` or `jsonl.gz`, in place of the file's own.
    format: str | None = None
    #: The sheet of a workbook, by name or by number from 1.
    sheet: str | None = None
    #: The column names of a table that has no header.
    columns: Sequence[str] = ()
    #: In a tab-separated file, whether double quotes enclose cells as in CSV, or are text.
    quotes: Quotes | None = None
    #: The most megabytes that a compressed file or a workbook may unpack to.
    max_unpacked: int = 1000
    #: When loading a folder, delete the documents of its files that are gone.
    prune: bool = False
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    encoding: str = "utf-8-sig"
    #: Store the good rows of a file that has bad ones.
    skip_bad_rows: bool = False
    #: Check everything and store nothing.
    dry_run: bool = False
