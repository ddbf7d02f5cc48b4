"""Work out what deleting a query's matches takes. Engines delete only whole ids."""

from collections import Counter
from hashlib import blake2b
from typing import TYPE_CHECKING

import msgspec

from laurus_dsl.diagnostics import INCOMPLETE, Diagnostic, counted, quoted
from laurus_dsl.errors import DocumentError, EngineError, UsageError
from laurus_dsl.execute.rows import Document
from laurus_dsl.index.results import Scan
from laurus_dsl.index.rewriting import would_be_lost

if TYPE_CHECKING:
    from laurus_dsl.index.store import Store

_IDS_SHOWN = 5


class Deletion(msgspec.Struct, frozen=True):
    """What a query deletes, or would."""

    #: How many documents match. Each chunk counts.
    count: int
    ids: list[str]
    #: How many other chunks these ids have. They stay.
    chunks_kept: int
    diagnostics: list[Diagnostic]

    def summary(self) -> str:
        ids = ", ".join(map(quoted, self.ids[:_IDS_SHOWN])) + ", …" * (len(self.ids) > _IDS_SHOWN)
        kept = f" Other chunks of these ids, which stay: {self.chunks_kept:,}."
        return (
            f"The query matches {counted(self.count, 'document')}{f': {ids}' if ids else ''}."
            + kept * bool(self.chunks_kept)
        )

    def require_confirmed(self, confirm: bool | int) -> None:
        if confirm is True or (type(confirm) is int and confirm == self.count):
            return
        how = "Pass confirm=True." if confirm is False else f"The confirmed count was {confirm!r}."
        raise UsageError(f"{self.summary()} Nothing was deleted. {how}")


def plan_deletion(index: Store, scan: Scan) -> tuple[Deletion, dict[str, list[Document]]]:
    """The deletion, and the chunks to keep of each id that matches only in part."""
    schema = index.schema

    def digest(fields: Document) -> bytes:
        # A hit's vectors may be rounded, or missing.
        values = {name: v for name, v in fields.items() if name not in schema.vector_fields}
        return blake2b(msgspec.msgpack.encode(values, order="sorted"), digest_size=16).digest()

    matches: dict[str, list[bytes]] = {}
    for hit in scan:
        matches.setdefault(hit.id, []).append(digest(hit.fields))
    if not scan.complete:
        reason = next(found.message for found in scan.diagnostics if found.rule == INCOMPLETE)
        raise EngineError(f"Nothing was deleted, because the matches are not all known. {reason}.")
    kept: dict[str, list[Document]] = {}
    for document_id, digests in matches.items():
        chunks = [(digest(chunk), chunk) for chunk in index.get_documents(document_id)]
        stored, matching = Counter(key for key, _ in chunks), Counter(digests)
        where = f"Nothing was deleted, because document {quoted(document_id)}"
        if not matching <= stored:
            raise EngineError(f"{where} is being changed by another client.")
        if matching == stored:
            continue
        others = kept[document_id] = [chunk for key, chunk in chunks if key not in matching]
        if would_be_lost(schema, others) or len(others) + len(digests) < len(chunks):
            raise DocumentError(
                f"{where} has chunks that do not match, and keeping them needs values that are not "
                "stored. Delete it by its id, or leave it out of the query."
            )
    count, chunks_kept = (sum(map(len, each.values())) for each in (matches, kept))
    return Deletion(count, sorted(matches), chunks_kept, list(scan.diagnostics)), kept
