"""Which argument of which function is being typed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from laurus_dsl.editor.reading import Reading, read_to
from laurus_dsl.schema.types import FieldType
from laurus_dsl.syntax.functions import FUNCTIONS, Function
from laurus_dsl.syntax.stages import STAGE_FUNCTIONS
from laurus_dsl.syntax.tree import Param

POINT_SIZES: Mapping[FieldType | None, int] = {FieldType.GEO: 2, FieldType.GEO3D: 3}


class Argument(NamedTuple):
    function: Function
    #: The place among `function.parameters`; past their end if there are too many arguments.
    place: int

    @property
    def name(self) -> str | None:
        parameters = self.function.parameters
        return parameters[self.place] if self.place < len(parameters) else None


def argument_at(text: str, cursor: int, params: Mapping[str, Any] | None = None) -> Argument | None:
    """The argument at the cursor, in the innermost call around it."""
    return last_argument(read_to(text, cursor), params or {})


def last_argument(reading: Reading, params: Mapping[str, Any]) -> Argument | None:
    bracket = reading.bracket
    functions = STAGE_FUNCTIONS if reading.steps and reading.steps[-1].names_columns else FUNCTIONS
    function = functions.get(bracket.opener.text[:-1].lower()) if bracket else None
    if function is None:
        return None
    place, size = 0, 1
    for step in reading.steps:
        token = step.token
        if step.bracket is not bracket:
            continue
        if token.type == "COMMA":
            place, size = place + size, 1
        elif token.type == "FUNCTION" or (
            isinstance(token, Param) and isinstance(params.get(token.name), (Mapping, list, tuple))
        ):
            size = POINT_SIZES.get(function.field_kind, 1)
    return Argument(function, place)
