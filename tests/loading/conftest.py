import io

import pytest

from laurus_dsl.index.opening import connect
from laurus_dsl.loading import LoadOptions, load_stream
from laurus_dsl.schema.model import Schema


class Loader:
    """Loads text into one embedded index; `loader["a"]` is then the document `a`."""

    def __init__(self, index):
        self.index = index

    def __call__(self, data, fields=None, policy=None, name="data", **options):
        if fields is not None:
            entries = {n: {k: {}} if isinstance(k, str) else k for n, k in fields.items()}
            options["schema"] = Schema({"fields": entries, "dynamic_field_policy": policy})
        stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
        return load_stream(self.index, stream, name, LoadOptions(**options))

    def __getitem__(self, document_id):
        (document,) = self.index.get_documents(document_id)
        return document

    @property
    def types(self):
        return {name: field.label for name, field in self.index.schema.fields.items()}

    @property
    def count(self):
        return self.index.get_stats().document_count


@pytest.fixture
def load(tmp_path):
    with connect(tmp_path / "index") as index:
        yield Loader(index)
