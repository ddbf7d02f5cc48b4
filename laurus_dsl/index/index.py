"""An index that can be searched."""

from laurus_dsl.index.store import Store


class Index(Store):
    pass
