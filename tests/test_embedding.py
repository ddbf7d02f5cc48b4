import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from math import hypot
from operator import mul

import pytest

from laurus_dsl import connect, embedding
from laurus_dsl.embedding import DEFAULT_MODEL, load_model, named_embedders, recorded_model
from laurus_dsl.errors import UsageError
from laurus_dsl.loading import LoadOptions, load_stream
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


@pytest.fixture
def configured(tmp_path):
    """The real weights in a folder, with the given configuration files."""
    require_model()
    from huggingface_hub import try_to_load_from_cache

    def make(pooling, modules=("Transformer", "Pooling"), **settings):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        (folder / "Pooling").mkdir(parents=True)
        for file in ("tokenizer.json", "onnx/model.onnx"):
            source = try_to_load_from_cache(DEFAULT_MODEL, file)
            (folder / os.path.basename(file)).symlink_to(source)
        for file, content in {
            "modules.json": [{"path": name, "type": f"models.{name}"} for name in modules],
            "Pooling/config.json": pooling,
            "config_sentence_transformers.json": settings,
        }.items():
            (folder / file).write_text(json.dumps(content))
        return load_model(str(folder))

    return make


def test_pooling_normalisation_and_prompts_are_the_published_ones(configured, tmp_path):
    flags = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": True}
    model = configured(flags, prompts={"query": "query: ", "document": "passage: "})
    expected = require_model()(["passage: a cat", "query: a cat"])
    vectors = [*model(["a cat"]), *model.embed_queries(["a cat"])]
    for vector, unit in zip(vectors, expected, strict=True):
        first, mean = vector[:384], vector[384:]
        assert hypot(*mean) > 2 and first != pytest.approx(mean, abs=0.1)
        assert [x / hypot(*mean) for x in mean] == pytest.approx(unit, abs=1e-5)
    with connect(tmp_path / "index", embedders={"v": model}) as index:
        index.create_index({"fields": {"v": {"Flat": {"dimension": 768}}}})
        index.put_documents({"passage": {"v": "a cat"}, "query": {"v": vectors[1]}})
        index.commit()
        assert [hit.id for hit in index.search('v:"a cat"').hits] == ["query", "passage"]


def test_what_cannot_be_run_is_refused(configured):
    with pytest.raises(UsageError, match="asks for the pooling `attention`"):
        configured({"pooling_mode_attention": True})(["a"])
    with pytest.raises(UsageError, match="asks for a `Dense` module"):
        configured({"pooling_mode": "mean"}, ("Transformer", "Pooling", "Dense"))(["a"])


def test_an_index_of_the_first_release_keeps_its_shorter_texts(tmp_path):
    new, old = require_model(), recorded_model(DEFAULT_MODEL)
    assert (new.most_tokens, old.most_tokens) == (256, 128)
    text = "cat " * 126 + "market " * 100
    assert old([text]) == old(["cat " * 126]) != new([text])
    with connect(tmp_path, embedders={"old": old, "new": new}) as index:
        index.create_index({"fields": {n: {"Flat": {"dimension": 384}} for n in ("old", "new")}})
        index.put_document("a", {"old": text, "new": text})
        assert index.schema.embeddings["old"].model == DEFAULT_MODEL
    for embedders in ({}, {"old": new}):
        with connect(tmp_path, embedders=embedders) as index:
            index.put_document("b", {"old": text, "new": text})
            assert index.get_documents("b") == index.get_documents("a")


def test_a_load_says_how_many_texts_were_cut(tmp_path):
    rows = "".join(f"{words},{'cat ' * words}\n" for words in (3, 254, 255, 900))
    with connect(tmp_path, embedders={"v": require_model()}) as index:
        data = io.BytesIO(f"id,text\n{rows}".encode())
        report = load_stream(index, data, "rows.csv", LoadOptions(embed={"v": ["text"]}))
    assert f"Cut 2 texts to the 256 tokens that {DEFAULT_MODEL} reads" in report.summary()
