"""How a lexical ranking and a vector ranking become one."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

import msgspec
from msgspec import Struct

from laurus_dsl.errors import UsageError
from laurus_dsl.nesting import check_nesting, parse_json


class RRF(Struct, frozen=True, forbid_unknown_fields=True):
    """Reciprocal rank fusion: each ranking adds `1 / (k + rank)`."""

    k: float = 60.0

    def __post_init__(self) -> None:
        if not (isfinite(self.k) and self.k >= 0):
            raise UsageError("`k` must be zero or more")


class WeightedSum(Struct, frozen=True, forbid_unknown_fields=True):
    """Each ranking's scores are scaled to 0..1, weighted and added."""

    lexical_weight: float = 0.5
    vector_weight: float = 0.5

    def __post_init__(self) -> None:
        weights = (self.lexical_weight, self.vector_weight)
        if not (all(0 <= weight <= 1 for weight in weights) and any(weights)):
            raise UsageError("the weights must be from 0 to 1, and not both 0")


type Fusion = RRF | WeightedSum
type FusionOption = Fusion | Mapping[str, Any] | str | None

_BY_NAME: Mapping[str, type[Fusion]] = {"rrf": RRF, "weighted_sum": WeightedSum}
_DEFAULT = RRF()


def read_fusion(option: FusionOption) -> Fusion:
    """A fusion from an object, its name, or the engine's JSON shape as text or as a mapping."""
    if option is None:
        return _DEFAULT
    if isinstance(option, (RRF, WeightedSum)):
        return option
    try:
        shape: object = option
        if isinstance(option, str):
            shape = {option: {}} if option in _BY_NAME else parse_json(option)
        check_nesting(shape)
        if not isinstance(shape, Mapping) or len(shape) != 1 or not shape.keys() <= _BY_NAME.keys():
            raise UsageError("it must have one key, `rrf` or `weighted_sum`")
        ((name, settings),) = shape.items()
        return msgspec.convert(settings, _BY_NAME[name])
    except ValueError as error:
        raise UsageError(
            f'Invalid fusion: {error}. Write {{"rrf": {{"k": 60}}}} or '
            '{"weighted_sum": {"lexical_weight": 0.7, "vector_weight": 0.3}}.'
        ) from None
