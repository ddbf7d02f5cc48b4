"""Run a sentence-embedding model. Importing this needs the `embed` extra."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UsageError
from laurus_dsl.model_files import TOKENIZER, USUAL_MOST_TOKENS, WEIGHTS, locate

# Far more text than the tokens hold; cutting first keeps a huge text from being tokenised whole.
_CHARACTERS_PER_TOKEN = 40
_FEWEST_CHARACTERS = 20_000
_TOKENS_PER_RUN = 1024
_POOLED = "sentence_embedding"

# Each takes the states by text and token, and the position of the first token that counts.
_POOLINGS: Mapping[str, Callable[[Any, int], Any]] = {
    "cls": lambda states, first: states[:, first],
    "lasttoken": lambda states, first: states[:, -1],
    "max": lambda states, first: states[:, first:].max(axis=1),
    "mean": lambda states, first: states[:, first:].mean(axis=1),
    "mean_sqrt_len_tokens": lambda states, first: (
        states[:, first:].sum(axis=1) / np.sqrt(states.shape[1] - first)
    ),
    "weightedmean": lambda states, first: np.average(
        states[:, first:], axis=1, weights=np.arange(first, states.shape[1]) + 1
    ),
}


class Encoder:
    """Safe to share between threads."""

    def __init__(self, name: str, *, published: bool) -> None:
        folder, self.configuration = locate(name, published=published)
        weights = folder / WEIGHTS if (folder / WEIGHTS).exists() else folder / "model.onnx"
        if not (weights.exists() and (folder / TOKENIZER).exists()):
            raise UsageError(f"The model folder {folder} needs {TOKENIZER} and {WEIGHTS}.")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Spinning threads take the processor from the engine between runs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            tokenizer.padding = None
            own = tokenizer.truncation or Truncation(USUAL_MOST_TOKENS)
            self.most_tokens: int = self.configuration.most_tokens or own.max_length
            tokenizer.truncation = Truncation(self.most_tokens, direction=own.direction)
            self._tokenizer = tokenizer.compile()
            tokenizer.truncation = None
            self._uncut_tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(weights), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has an error class of its own.
            raise UsageError(f"Cannot load the model {quoted(name, 200)}: {error}") from None
        characters = self.most_tokens * _CHARACTERS_PER_TOKEN if published else 0
        self._most_characters = max(_FEWEST_CHARACTERS, characters)
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = _POOLED if _POOLED in outputs else outputs[0]
        if self._output != _POOLED:
            self._require_supported(name)

    def _require_supported(self, name: str) -> None:
        modes = self.configuration.pooling or ("none",)
        lacking = [f"the pooling {quoted(mode)}" for mode in modes if mode not in _POOLINGS]
        lacking += [f"a {quoted(module)} module" for module in self.configuration.other_modules]
        if lacking:
            raise UsageError(
                f"The model {quoted(name, 200)} asks for {lacking[0]}, which laurus-dsl cannot "
                f"run. Export it to ONNX with a `{_POOLED}` output, or choose another model."
            )

    def fits(self, text: str, prompt: str) -> bool:
        """Whether the model reads all of `text`."""
        return len(prompt + text) <= self._most_characters and (
            len(self._uncut_tokenizer.encode(self._prepared(prompt + text))) <= self.most_tokens
        )

    def encode(self, texts: Sequence[str], prompt: str) -> tuple[list[list[float]], int]:
        """The texts' vectors, and how many of the texts were cut."""
        # Texts of one token count run together: no padding, so no wasted work and no mask.
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        cut = 0
        for position, text in enumerate(texts):
            tokens = self._tokens(prompt + text)
            by_length.setdefault(len(tokens), []).append((position, tokens))
            if len(tokens) == self.most_tokens or len(text) > self._most_characters:
                cut += not self.fits(text, prompt)
        # The prompt's own tokens end with a separator, which belongs to the text.
        left_out = prompt and not self.configuration.pools_prompt
        first = len(self._tokens(prompt)) - 1 if left_out else 0
        vectors: list[list[float]] = [[]] * len(texts)
        for length, group in by_length.items():
            step = max(1, _TOKENS_PER_RUN // max(1, length))
            for start in range(0, len(group), step):
                positions, rows = zip(*group[start : start + step], strict=True)
                for position, vector in zip(positions, self._run(rows, first), strict=True):
                    vectors[position] = vector
        return vectors, cut

    def _prepared(self, text: str) -> str:
        text = text[: self._most_characters].encode(errors="replace").decode()
        return text.lower() if self.configuration.lower_case else text

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(self._prepared(text)).ids)

    def _run(self, rows: Sequence[list[int]], first: int) -> Any:
        ids = np.array(rows, dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        try:
            (states,) = self._session.run([self._output], feed)
        except Exception as error:
            raise UsageError(f"The model cannot embed text: {error}") from None
        if states.ndim == 3:
            modes = self.configuration.pooling
            states = np.hstack([_POOLINGS[mode](states, first) for mode in modes])
        if self.configuration.normalize:
            states = states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12)
        return states.tolist()
