import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from math import hypot
from operator import mul

import pytest

from laurus_dsl import embedding
from laurus_dsl.embedding import DEFAULT_MODEL, load_model, named_embedders
from laurus_dsl.errors import UsageError
from support.models import require_model
from support.servers import free_port


def run_python(program, **variables):
    command = [sys.executable, "-c", f"from laurus_dsl.embedding import *\n{program}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_nothing_heavy_is_imported_before_the_first_text():
    program = "import sys; load_model('a/b')([]); print({'numpy', 'onnxruntime'} & {*sys.modules})"
    assert run_python(program).stdout == "set()\n"


def test_named_embedders_share_a_model():
    embedders = named_embedders(["a=org/one", "b = org/one", "c=org/two"])
    assert embedders["a"] is embedders["b"]
    assert (embedders["a"].name, embedders["c"].name) == ("org/one", "org/two")


@pytest.mark.parametrize("options", [["org/one"], ["a="], ["=org/one"], ["a=x", "a=y"]])
def test_bad_embedder_options(options):
    with pytest.raises(UsageError, match="--embedder"):
        named_embedders(options)


def test_without_the_extra(monkeypatch):
    monkeypatch.setattr(embedding, "_EXTRA_MODULES", ("not_installed",))
    with pytest.raises(UsageError, match=r'pip install "\.\[embed\]"'):
        load_model(DEFAULT_MODEL)(["text"])


def test_vectors_follow_meaning():
    cat, kitten, market = require_model()(["a cat", "a kitten", "the stock market fell"])
    assert (len(cat), hypot(*cat)) == (384, pytest.approx(1, abs=1e-5))
    assert (
        sum(map(mul, cat, kitten, strict=True))
        > 0.7
        > 0.2
        > sum(map(mul, cat, market, strict=True))
    )


def test_a_vector_depends_on_neither_its_batch_nor_its_thread():
    texts = ["a cat", "", "a dog", "word " * 50_000, "\ud800", "a longer sentence than the others"]
    together, fresh = require_model()(texts), load_model(DEFAULT_MODEL)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: fresh([text])[0], texts))
    assert alone == [pytest.approx(vector, abs=1e-5) for vector in together]


def test_a_cached_model_needs_no_network():
    require_model()
    closed = f"http://127.0.0.1:{free_port()}"
    done = run_python("print(len(load_model(DEFAULT_MODEL)(['a'])[0]))", HF_ENDPOINT=closed)
    assert (done.stdout, done.stderr) == ("384\n", "")


def test_a_local_folder(tmp_path):
    expected = require_model()(["a cat"])
    from huggingface_hub import try_to_load_from_cache

    with pytest.raises(UsageError, match=r"needs tokenizer\.json"):
        load_model(str(tmp_path))(["a cat"])
    (tmp_path / "tokenizer.json").symlink_to(
        try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json")
    )
    weights = tmp_path / "model.onnx"
    weights.write_text("not a model")
    with pytest.raises(UsageError, match="Cannot load the model"):
        load_model(str(tmp_path))(["a cat"])
    weights.unlink()
    weights.symlink_to(try_to_load_from_cache(DEFAULT_MODEL, "onnx/model.onnx"))
    assert load_model(str(tmp_path))(["a cat"]) == expected


def test_the_runtime_keeps_no_telemetry(tmp_path, monkeypatch):
    require_model()
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    homes = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert run_python("load_model(DEFAULT_MODEL)(['a'])", **homes).returncode == 0
    # With telemetry on, it leaves a device id and its queue of events here.
    assert list(tmp_path.iterdir()) == []
