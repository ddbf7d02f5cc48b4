"""Cases that are read and checked rightly, and that the steps after checking cannot run yet."""

import pytest

_PENDING = (
    *("stop-word-dropped-inside-phrase", "regex-searched-as-word", "fuzzy-ranks-typo-over-exact"),
    *("range-on-keyword", "sloppy-phrase-with-a-repeat", "some-of-the-words", "paris)~2"),
    *('"red green"', '"red and green"', "paris th", "/t(ow", "/o.*/", "{done TO", ">=open"),
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name == "test_typing.py" and any(part in item.name for part in _PENDING):
            item.add_marker(pytest.mark.xfail(reason="not lowered yet", strict=True))
