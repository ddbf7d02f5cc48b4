"""Find an embedding model's files, and read the configuration that was published with it.

The configuration is in the layout of sentence-transformers.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from laurus_dsl.atomic import replacing
from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UnavailableError, UsageError

WEIGHTS = "onnx/model.onnx"
TOKENIZER = "tokenizer.json"
USUAL_MOST_TOKENS = 512
_POOLING = "1_Pooling/config.json"
_MODULES = "modules.json"
_CONFIGURATION = ["*config*.json", _MODULES]
_SECONDS_TO_ANSWER = 5
# Where several are set, their vectors are joined in this order.
_POOLING_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
_is_hub_name = re.compile(r"\w[\w.-]*/\w[\w.-]*").fullmatch


class Configuration(msgspec.Struct, frozen=True):
    """How text becomes a vector. The defaults are for a model that publishes nothing."""

    pooling: tuple[str, ...] = ("mean",)
    normalize: bool = True
    #: None for the tokenizer's own limit.
    most_tokens: int | None = None
    lower_case: bool = False
    query_prompt: str = ""
    passage_prompt: str = ""
    pools_prompt: bool = True
    #: Further layers, such as `Dense`, which only weights that include them can apply.
    other_modules: tuple[str, ...] = ()


def locate(name: str, *, published: bool) -> tuple[Path, Configuration]:
    """A model's folder and configuration. Without `published`, that which version 0.1 used."""
    local = os.path.isdir(name)
    folder = Path(name) if local else _hub_folder(name)
    try:
        if not published:
            first_token = _json(folder / _POOLING).get("pooling_mode_cls_token")
            return folder, Configuration(("cls",) if first_token else ("mean",))
        return folder, read_configuration(folder) if local else _hub_configuration(name, folder)
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(f"Cannot read the configuration of {quoted(name, 200)}: {error}") from None


def read_configuration(folder: Path) -> Configuration:
    modules = {each["type"].rpartition(".")[2]: each["path"] for each in _json(folder / _MODULES)}
    pooling = _json(folder / modules.get("Pooling", "1_Pooling") / "config.json")
    transformer = _json(folder / "sentence_bert_config.json")
    settings = _json(folder / "config_sentence_transformers.json")
    prompts = {name: text for name, text in settings.get("prompts", {}).items() if text}
    default = prompts.get(settings.get("default_prompt_name"), "")
    passage = (prompts[name] for name in ("document", "passage", "corpus") if name in prompts)
    limits = (
        _json(folder / "tokenizer_config.json").get("model_max_length"),
        _json(folder / "config.json").get("max_position_embeddings"),
    )
    # A tokenizer without a limit publishes 1e30.
    limit = min((int(each) for each in limits if each and 0 < each < 1e9), default=None)
    found = Configuration(
        pooling=_pooling_modes(pooling) if pooling else ("mean",),
        normalize="Normalize" in modules or not modules,
        most_tokens=transformer.get("max_seq_length") or limit,
        lower_case=bool(transformer.get("do_lower_case")),
        query_prompt=prompts.get("query", default),
        passage_prompt=next(passage, default),
        pools_prompt=pooling.get("include_prompt", True),
        other_modules=tuple(sorted(modules.keys() - {"Transformer", "Pooling", "Normalize"})),
    )
    return msgspec.convert(msgspec.to_builtins(found), Configuration)  # Checks the types.


def _pooling_modes(pooling: dict[str, Any]) -> tuple[str, ...]:
    if named := pooling.get("pooling_mode"):
        return (named,) if isinstance(named, str) else tuple(named)
    prefix = "pooling_mode_"
    flags = [key.removeprefix(prefix) for key in pooling if key.startswith(prefix) and pooling[key]]
    known = [mode for flag, mode in _POOLING_FLAGS.items() if flag in flags]
    return (*known, *(flag for flag in flags if flag not in _POOLING_FLAGS))


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


@contextmanager
def _downloading(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client passes on its HTTP library's errors.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UnavailableError(
            f"Cannot get the model {quoted(name, 200)}: it is not a folder here, and downloading "
            f"its {what} from Hugging Face failed ({reason})."
        ) from None


def _require(name: str, file: str) -> None:
    """Unlike a download, this is not retried for half a minute when the hub is out of reach."""
    import huggingface_hub as hub

    hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=_SECONDS_TO_ANSWER)


def _download_configuration(name: str, revision: str | None = None) -> Path:
    """One file at a time, on the connection that is already open.

    The hub's client cannot open another if HF_HUB_ETAG_TIMEOUT is set to weeks or more.
    """
    import huggingface_hub as hub

    return Path(
        hub.snapshot_download(name, revision=revision, allow_patterns=_CONFIGURATION, max_workers=1)
    )


def _hub_folder(name: str) -> Path:
    """The model's folder in the Hugging Face cache, downloaded only if it is not there."""
    import huggingface_hub as hub

    with _downloading(name, f"{TOKENIZER} and {WEIGHTS}"):
        cached = [hub.try_to_load_from_cache(name, file) for file in (TOKENIZER, WEIGHTS)]
        if isinstance(cached[0], str) and isinstance(cached[1], str):
            return Path(cached[0]).parent
        _require(name, WEIGHTS)
        folder = Path(hub.hf_hub_download(name, TOKENIZER)).parent
        _download_configuration(name, folder.name)
        hub.hf_hub_download(name, WEIGHTS, revision=folder.name)
    return folder


def _hub_configuration(name: str, folder: Path) -> Configuration:
    """Kept once it is read, since offline a file that is not cached may or may not exist."""
    import huggingface_hub as hub
    from huggingface_hub.errors import RepositoryNotFoundError

    kept = Path(hub.constants.HF_HOME, "laurus-dsl", f"{folder.name}.json")
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(kept.read_bytes(), type=Configuration)
    with _downloading(name, "configuration"):
        _require(name, WEIGHTS)
        _download_configuration(name, folder.name)
        # An export to ONNX usually leaves the configuration with the model that it was made from.
        origin = _json(folder / "config.json").get("_name_or_path", "")
        if not (folder / _MODULES).exists() and _is_hub_name(origin):
            with suppress(RepositoryNotFoundError):
                if _MODULES in hub.list_repo_files(origin):
                    folder = _download_configuration(origin)
    configuration = read_configuration(folder)
    with suppress(OSError):  # A read-only cache only costs the next run these requests.
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as file:
            file.write(msgspec.json.encode(configuration))
    return configuration
