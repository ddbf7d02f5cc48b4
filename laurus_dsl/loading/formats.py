"""Which format a file is in, and its bytes once they are unpacked."""

import re
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from importlib import import_module
from typing import BinaryIO

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading.batches import no_room


class Format(StrEnum):
    JSON = "JSON"
    TABLE = "CSV or TSV"
    PARQUET = "Parquet"
    EXCEL = "Excel"


FORMATS = {
    **dict.fromkeys(("json", "jsonl", "ndjson", "geojson", "geojsonl"), Format.JSON),
    **dict.fromkeys(("csv", "tsv"), Format.TABLE),
    "parquet": Format.PARQUET,
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), Format.EXCEL),
}
#: The module of the standard library's `compression` package for each extension.
COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "xz": "lzma", "zst": "zstd"}
MEGABYTE = 1_000_000

_PACKED = "is compressed with {}. End its name with .{}, or pass --format csv.{} or the like."
# Only to name the cause when a file is not the text that its name promises.
_SIGNATURES = {
    rb"\x1f\x8b": _PACKED.format("gzip", "gz", "gz"),
    rb"BZh\d1AY&SY": _PACKED.format("bzip2", "bz2", "bz2"),
    rb"\xfd7zXZ": _PACKED.format("xz", "xz", "xz"),
    rb"\x28\xb5\x2f\xfd": _PACKED.format("zstd", "zst", "zst"),
    rb"PK\x03\x04": "is an Excel workbook or a zip archive. Pass --format xlsx, or unzip it.",
    rb"\xd0\xcf\x11\xe0": "is an Excel workbook or another Office file. Pass --format xls.",
    rb"PAR1[\x00-\x1f]": "is a Parquet file. Pass --format parquet.",
    rb"%PDF-": "is a PDF file. Save its text or its table as a file of its own.",
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "is UTF-32, not UTF-8 text. Pass --encoding utf-32.",
    rb"\xff\xfe|\xfe\xff": "is UTF-16, not UTF-8 text. Pass --encoding utf-16.",
    rb"([^\0]\0){2}": "is UTF-16, not UTF-8 text. Pass --encoding utf-16-le.",
    rb"(\0[^\0]){2}": "is UTF-16, not UTF-8 text. Pass --encoding utf-16-be.",
}


def format_of(name: str, option: str | None) -> tuple[Format | None, str | None]:
    """The format, or None if the content has to tell, and the compression's extension."""
    _, *own = name.lower().rsplit(".", 2)
    parts = option.lower().strip(".").split(".") if option else own
    compression = parts.pop() if parts and parts[-1] in COMPRESSIONS else None
    if option and parts and (len(parts) > 1 or parts[0] not in FORMATS):
        raise UsageError(
            f"--format: there is no format {quoted(option)}. Choose from {', '.join(FORMATS)}, "
            f"with .{', .'.join(COMPRESSIONS)} after it for a compressed file."
        )
    if option and own and own[-1] in COMPRESSIONS:
        compression = compression or own[-1]
    return FORMATS.get(parts[-1]) if parts else None, compression


def why_not_text(head: bytes, encoding: str) -> str | None:
    """What the first bytes show a file to be, to follow its name in a message."""
    is_wide = re.search("16|32", encoding)
    for signature, cause in _SIGNATURES.items():
        if re.match(signature, head) and not (is_wide and "UTF-" in cause):
            return cause
    return None


def undecodable(encoding: str) -> str:
    return (
        f"is not {encoding.removesuffix('-sig').upper()} text. Save it in UTF-8, or name its "
        "encoding, as in --encoding cp1252."
    )


def too_large(megabytes: int) -> DocumentError:
    return DocumentError(
        f"it unpacks to more than {megabytes:,} MB. If that is expected, raise --max-unpacked."
    )


@contextmanager
def unpacked(stream: BinaryIO, compression: str | None, megabytes: int) -> Iterator[BinaryIO]:
    """A temporary file of the content, so that one which is too large is found before any row."""
    if compression and stream.seekable():  # Measuring is much quicker than filling the disk.
        start = stream.tell()
        deque(_unpacked_blocks(stream, compression, megabytes), maxlen=0)
        stream.seek(start)
    blocks = iter(partial(stream.read, MEGABYTE), b"")
    with tempfile.TemporaryFile() as file:
        for block in _unpacked_blocks(stream, compression, megabytes) if compression else blocks:
            try:
                file.write(block)
            except OSError as error:
                raise no_room(error) from None
        file.seek(0)
        yield file


def _unpacked_blocks(stream: BinaryIO, compression: str, megabytes: int) -> Iterator[bytes]:
    size = 0
    try:
        with import_module(f"compression.{COMPRESSIONS[compression]}").open(stream) as source:
            while size <= megabytes * MEGABYTE and (block := source.read(MEGABYTE)):
                size += len(block)
                yield block
    except Exception as error:  # Each decompressor has error classes of its own.
        raise DocumentError(
            f"it is damaged, cut short or not a .{compression} file ({error})."
        ) from None
    if size > megabytes * MEGABYTE:
        raise too_large(megabytes)
