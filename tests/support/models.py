"""The real embedding model, for tests that skip visibly without it."""

from functools import cache

import pytest

from laurus_dsl.embedding import DEFAULT_MODEL, load_model
from laurus_dsl.errors import LaurusError


@cache
def _model_or_error():
    model = load_model(DEFAULT_MODEL)
    try:
        model(["ready"])
    except LaurusError as error:
        return error
    return model


def require_model():
    """`Xenova/all-MiniLM-L6-v2`, loaded once. Skips the running test if it cannot be had."""
    model = _model_or_error()
    if isinstance(model, LaurusError):
        pytest.skip(str(model))
    return model
