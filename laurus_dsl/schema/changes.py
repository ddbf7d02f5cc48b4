"""What a change to a field costs, by the same rules as a laurus server."""

from typing import Literal

from laurus_dsl.schema.fields import Field

FieldChange = Literal["metadata_only", "reindex", "destructive"]

_VECTOR_MEANING = ("dimension", "distance", "embedder")
_VECTOR_LAYOUT = (
    "m",
    "ef_construction",
    "n_clusters",
    "quantizer",
    "rerank_storage",
    "pq_codebook_path",
)


def classify_change(old: Field, new: Field) -> FieldChange:
    """`reindex` if the field must be rebuilt from its values, `destructive` if they are lost."""

    def differ(*keys: str) -> bool:
        return any(old.options.get(key) != new.options.get(key) for key in keys)

    if old.is_vector != new.is_vector or differ(*_VECTOR_MEANING):
        return "destructive"
    newly_indexed = new.options.get("indexed") and not old.options.get("indexed")
    if old.type_name != new.type_name or newly_indexed or differ("analyzer", *_VECTOR_LAYOUT):
        return "reindex" if old.stored else "destructive"
    return "reindex" if old.multi_valued and not new.multi_valued else "metadata_only"
