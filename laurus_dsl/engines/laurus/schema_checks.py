"""Refusing the schemas that are valid in general, but that laurus would choke on."""

from collections.abc import Mapping
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.companions import owner_of
from laurus_dsl.engines.laurus.retrieval.vectors import ranks_at_random
from laurus_dsl.errors import SchemaError
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema


def check_schema(schema: Schema) -> None:
    for name, definition in schema.analyzers.items():
        if "dict" not in definition["tokenizer"]:  # A dictionary may be on another machine.
            _build_analyzer(f"Analyzer {quoted(name)}", definition)
    for field in schema.fields.values():
        check_field(field)


def check_field(field: Field) -> None:
    where, options = f"Field {quoted(field.name)}", field.options
    if owner := owner_of(field.name):
        ending = quoted(field.name.removeprefix(owner))
        raise SchemaError(f"{where}: names that end in {ending} are kept for hidden fields.")
    if field.is_vector and (field.name[0] in "._" or {"/", "\\", ":"} & {*field.name}):
        raise SchemaError(
            f"{where}: the engine names files after vector fields, "
            "so omit slashes, colons and a leading dot or underscore."
        )
    if ranks_at_random(field):
        raise SchemaError(
            f"{where}: product quantization ranks almost at random under {options['distance']}. "
            "Use Cosine, which orders as Angular does, or Euclidean, or leave out the quantizer."
        )


def _build_analyzer(where: str, definition: Mapping[str, Any]) -> None:
    """Have the engine judge patterns and sizes: a server that finds them bad is left stuck."""
    import laurus

    trial = Schema({"analyzers": {"a": definition}, "fields": {"f": {"Text": {"analyzer": "a"}}}})
    try:
        laurus.Index(schema=laurus.Schema.from_toml(trial.to_toml())).close()
    except (ValueError, RuntimeError) as error:
        reason = str(error).rpartition("field 'f': ")[2]
        raise SchemaError(f"{where}: {' '.join(reason.split())}") from None
