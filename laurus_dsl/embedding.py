"""Turn text into vectors on the client, for vector fields that have no engine embedder."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UsageError

if TYPE_CHECKING:
    from laurus_dsl.onnx_encoder import Encoder

#: Takes texts and returns one vector for each.
Embedder = Callable[[Sequence[str]], Sequence[Sequence[float]]]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Starts the record of a model that follows its published configuration.
_PUBLISHED = "published:"
_EXTRA_MODULES = ("onnxruntime", "tokenizers", "huggingface_hub")


def extra_installed() -> bool:
    """Whether the `embed` extra is there. Imports none of it."""
    return all(map(find_spec, _EXTRA_MODULES))


class Model:
    """An ONNX sentence-embedding model that is fetched and loaded when first called.

    It follows the model's published configuration. Without `published` it embeds as version 0.1
    did, for the indexes that hold such vectors.
    """

    def __init__(self, name: str, *, published: bool = True) -> None:
        #: The hub name or the folder's full path.
        self.name = os.path.realpath(name) if os.path.isdir(name) else name
        #: What an index records, to embed in the same way later.
        self.model = _PUBLISHED + self.name if published else self.name
        #: How many passages so far were longer than the model reads.
        self.texts_cut = 0
        self._published = published
        self._encoder: Encoder | None = None
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        """Embed passages: the text of documents."""
        if isinstance(texts, str):
            raise UsageError("An embedder takes a list of texts, not one text.")
        if not texts:
            return []
        encoder = self._loaded()
        vectors, cut = encoder.encode(texts, encoder.configuration.passage_prompt)
        with self._lock:
            self.texts_cut += cut
        return vectors

    def embed_queries(self, texts: Sequence[str]) -> list[list[float]]:
        encoder = self._loaded()
        return encoder.encode(texts, encoder.configuration.query_prompt)[0]

    def fits(self, passage: str) -> bool:
        """Whether the model reads all of `passage`."""
        encoder = self._loaded()
        return encoder.fits(passage, encoder.configuration.passage_prompt)

    @property
    def most_tokens(self) -> int:
        return self._loaded().most_tokens

    def __repr__(self) -> str:
        return f"Model({self.name!r}{'' if self._published else ', published=False'})"

    def _loaded(self) -> Encoder:
        with self._lock:
            if self._encoder is None:
                if not extra_installed():
                    raise UsageError(
                        f"Embedding text with {quoted(self.name, 200)} needs the `embed` extra. "
                        'In a clone of laurus-dsl, run: pip install ".[embed]"'
                    )
                # Or, from its import on, ONNX Runtime reports on its use to Microsoft.
                os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
                from laurus_dsl.onnx_encoder import Encoder

                self._encoder = Encoder(self.name, published=self._published)
            return self._encoder


def source_text(values: Iterable[object]) -> str | None:
    """The text to embed for a document's source values, or None if they have none."""
    return ", ".join(text for value in values if value is not None and (text := str(value))) or None


def load_model(name: str) -> Model:
    """The embedder for a Hugging Face model name or a local folder."""
    return Model(name)


def model_name(record: str) -> str:
    """The hub name or folder in what an index records of a model."""
    return record.removeprefix(_PUBLISHED)


def recorded_model(record: str) -> Model:
    """The embedder that gives vectors comparable to those of an index with this record."""
    return Model(model_name(record), published=record.startswith(_PUBLISHED))


def named_embedders(options: Iterable[str]) -> dict[str, Embedder]:
    """Embedders by field, from `FIELD=MODEL` options. Fields that name one model share it."""
    models: dict[str, Model] = {}
    embedders: dict[str, Embedder] = {}
    for option in options:
        field, _, name = (part.strip() for part in option.partition("="))
        if not (field and name):
            raise UsageError(
                f"--embedder takes FIELD=MODEL, as in embedding={DEFAULT_MODEL}, "
                f"not {quoted(option)}."
            )
        model = models.setdefault(name, load_model(name))
        if embedders.setdefault(field, model) is not model:
            raise UsageError(f"--embedder names two models for the field {quoted(field)}.")
    return embedders
