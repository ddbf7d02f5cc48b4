"""Fetch and run a sentence-embedding model. Importing this needs the `embed` extra."""

import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UnavailableError, UsageError

_WEIGHTS = "onnx/model.onnx"
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_SECONDS_TO_ANSWER = 5
_MOST_TOKENS = 512
# Far more text than 512 tokens hold; cutting first keeps a huge text from being tokenised whole.
_MOST_CHARACTERS = 20_000
_TOKENS_PER_RUN = 1024


class Encoder:
    """Safe to share between threads. Vectors have unit length."""

    def __init__(self, name: str) -> None:
        folder = Path(name) if os.path.isdir(name) else _hub_folder(name)
        weights = folder / _WEIGHTS if (folder / _WEIGHTS).exists() else folder / "model.onnx"
        if not (weights.exists() and (folder / _TOKENIZER).exists()):
            raise UsageError(f"The model folder {folder} needs {_TOKENIZER} and {_WEIGHTS}.")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Spinning threads take the processor from the engine between runs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            tokenizer.padding = None
            tokenizer.truncation = tokenizer.truncation or Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(weights), options, providers=["CPUExecutionProvider"]
            )
            pooling = folder / _POOLING
            self._first_token_only = pooling.exists() and bool(
                json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
            )
        except Exception as error:  # Neither library has an error class of its own.
            raise UsageError(f"Cannot load the model {quoted(name, 200)}: {error}") from None
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def encode(self, texts: Sequence[str]) -> list[list[float]]:
        # Texts of one token count run together: no padding, so no wasted work and no mask.
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        for position, text in enumerate(texts):
            whole = text[:_MOST_CHARACTERS].encode(errors="replace").decode()
            tokens = list(self._tokenizer.encode(whole).ids)
            by_length.setdefault(len(tokens), []).append((position, tokens))
        vectors: list[list[float]] = [[]] * len(texts)
        for length, group in by_length.items():
            step = max(1, _TOKENS_PER_RUN // max(1, length))
            for start in range(0, len(group), step):
                positions, rows = zip(*group[start : start + step], strict=True)
                for position, vector in zip(positions, self._run(rows), strict=True):
                    vectors[position] = vector
        return vectors

    def _run(self, rows: Sequence[list[int]]) -> Any:
        ids = np.array(rows, dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        try:
            (states,) = self._session.run([self._output], feed)
        except Exception as error:
            raise UsageError(f"The model cannot embed text: {error}") from None
        if states.ndim == 3:
            states = states[:, 0] if self._first_token_only else states.mean(axis=1)
        return (states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12)).tolist()


def _hub_folder(name: str) -> Path:
    """The model's folder in the Hugging Face cache, downloaded only if it is not there."""
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    def require(file: str) -> None:
        # Unlike a download, this is not retried for half a minute when the hub is out of reach.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=_SECONDS_TO_ANSWER)

    try:
        cached = [hub.try_to_load_from_cache(name, file) for file in (_TOKENIZER, _WEIGHTS)]
        if isinstance(cached[0], str) and isinstance(cached[1], str):
            return Path(cached[0]).parent
        require(_WEIGHTS)
        folder = Path(hub.hf_hub_download(name, _TOKENIZER)).parent
        with contextlib.suppress(HfHubHTTPError):  # Most models have no such file.
            require(_POOLING)
            hub.hf_hub_download(name, _POOLING, revision=folder.name)
        hub.hf_hub_download(name, _WEIGHTS, revision=folder.name)
    except Exception as error:  # The hub's client passes on its HTTP library's errors.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UnavailableError(
            f"Cannot get the model {quoted(name, 200)}: it is not a folder here, and downloading "
            f"its {_TOKENIZER} and {_WEIGHTS} from Hugging Face failed ({reason})."
        ) from None
    return folder
