"""What each field type accepts, and the form in which the engine gets it."""

import enum
import math
from collections import namedtuple
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pytest

from laurus_dsl.errors import DocumentError
from laurus_dsl.schema.documents import validate_document, validate_id
from laurus_dsl.schema.model import Schema
from support.stored import SCHEMA

MIDNIGHT = "2024-03-05T00:00:00+00:00"
TOKYO = timezone(timedelta(hours=9))


def validate(fields, **settings):
    return validate_document(Schema({**SCHEMA, **settings}), "a", fields)


@pytest.mark.parametrize(
    ("field", "given", "expected"),
    [
        ("title", 7, "7"),
        ("title", True, "true"),
        ("title", np.str_("x"), "x"),
        ("title", enum.Enum("Colour", {"RED": "red"}).RED, "red"),
        ("title", UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        ("year", 3.0, 3),
        ("year", " 9007199254740993 ", 9007199254740993),
        ("year", np.int8(3), 3),
        ("price", 3, 3.0),
        ("price", Decimal("0.1"), 0.1),
        ("price", np.float32(0.1), 0.1),
        ("price", np.float64(0.1), 0.1),
        ("active", "TRUE", True),
        ("active", 0, False),
        ("active", np.True_, True),
        ("created", date(2024, 3, 5), MIDNIGHT),
        ("created", datetime(2024, 3, 5), MIDNIGHT),
        ("created", datetime(2024, 3, 5, 9, tzinfo=TOKYO), MIDNIGHT),
        ("created", np.datetime64("2024-03-05", "ns"), MIDNIGHT),
        ("created", "2024/03/05", MIDNIGHT),
        ("created", "2024-03-05 00:00:00z", MIDNIGHT),
        ("created", 1709596800, MIDNIGHT),
        ("created", "1709596800", MIDNIGHT),
        ("place", {"Latitude": 1, "lng": "2"}, (1.0, 2.0)),
        ("place", [1, 2], (1.0, 2.0)),
        ("place", "1, 2", (1.0, 2.0)),
        ("place", np.array([1, 2]), (1.0, 2.0)),
        ("place", namedtuple("Point", "lon lat")(2, 1), (1.0, 2.0)),
        ("place", {"type": "Point", "coordinates": [2, 1]}, (1.0, 2.0)),
        ("position", {"z": 3, "y": 2, "x": 1}, (1.0, 2.0, 3.0)),
        ("position", {"lat": 0, "lon": 0, "alt": 3}, (6378140.0, 0.0, 0.0)),
        ("position", {"lat": 0, "lon": 0}, (6378137.0, 0.0, 0.0)),
        ("blob", bytearray(b"hi"), b"hi"),
        ("blob", "aGk=", b"hi"),
        ("blob", {"data": "aGk=", "mime": "text/plain"}, b"hi"),
        ("vec", (1, 2), [1, 2]),
        ("vec", np.array([1, 2], np.float32), [1.0, 2.0]),
        ("vec", "to be embedded", "to be embedded"),
    ],
)
def test_accepted(field, given, expected):
    document = validate({field: given, "tag": None})
    assert document == validate(document) == {field: expected}
    assert type(document[field]) is type(expected)


@pytest.mark.parametrize(
    ("field", "given", "message"),
    [
        ("title", ["a", "b"], "Join the items"),
        ("title", math.nan, "Use None"),
        ("year", "3.14", "not a whole number"),
        ("year", "9007199254740993.5", "not a whole number"),
        ("year", True, "not a number"),
        ("year", "1e999999999", "not a finite number"),
        pytest.param("year", 10**5000, "a huge number does not fit", id="huge"),
        ("year", [1, 2], "not `multi_valued`"),
        ("price", "1,5", "not a number"),
        ("active", 2, "not true or false"),
        ("created", "03/05/2024", "not a date"),
        ("created", 2024, "too short for epoch seconds"),
        ("created", "1701011201230", "not a date"),
        ("created", np.datetime64("NaT", "s"), "not a date"),
        ("place", (139.7, 35.6), "Latitude comes first"),
        ("place", (0, 181), "longitude outside"),
        ("place", {"lat": 1}, "not a point"),
        ("place", {"lat": 1, "lon": None}, "not a finite number"),
        ("place", {"lat": 1, "lon": 2, "alt": 3}, "not a point"),
        ("position", (1, 2), "not a 3D point"),
        ("position", (1e200, 0, 0), "too far"),
        ("blob", "not base64!", "neither bytes nor base64"),
        ("vec", [1, "2"], "not a number"),
        ("vec", np.ones((2, 2)), "not a number"),
        ("vec", b"12", "not a list"),
        ("new", [1, 2], "Declare the field first"),
        ("new", {"a": 1, "b": 2}, "nested"),
        ("new", object(), "not text"),
        ("_score", 1, "reserved"),
        ("_id", "b", "not the document's id"),
        (5, 1, "cannot be a field's name"),
    ],
)
def test_refused(field, given, message):
    with pytest.raises(DocumentError, match=f"^Document `a`.*{message}"):
        validate({field: given})


def test_policies_for_undeclared_fields():
    assert validate({"titel": 1, "_id": "a"}) == {"titel": 1}
    assert validate({"titel": 1}, dynamic_field_policy="Ignore") == {}
    with pytest.raises(DocumentError, match="Did you mean `title`"):
        validate({"titel": 1}, dynamic_field_policy="Strict")
    with pytest.raises(DocumentError, match="whole number"):
        validate({"year": 1.5}, dynamic_field_policy="Ignore")


@pytest.mark.parametrize("document_id", ["", None, 1.5, True, ["a"], "\ud800"])
def test_bad_ids(document_id):
    with pytest.raises(DocumentError, match=r"^The id"):
        validate_id(document_id)
