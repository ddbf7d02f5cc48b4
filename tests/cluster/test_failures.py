"""Logins, missing shards, rejected writes and bad addresses."""

import json
import threading
from pathlib import Path

import pytest

from laurus_dsl import (
    Credentials,
    Deadline,
    EngineError,
    LaurusError,
    TimeLimitError,
    UnavailableError,
    UsageError,
    connect,
)
from laurus_dsl.cli.main import main
from laurus_dsl.credentials import without_logins
from laurus_dsl.mcp.session import Session
from support.proxy import tls_proxy
from support.servers import ask_cluster, fresh_index, index_name, serving

BASIC = "Basic YWxtYTpzM2NyZXQ="


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    with fresh_index("cluster", tmp_path_factory.mktemp("books")) as index:
        index.create_index({"fields": {"n": {"Integer": {}}, "g": {"Geo": {}}}})
        index.put_documents((str(n), {"n": n}) for n in range(20))
        index.commit()
        yield index


@pytest.fixture
def proxy(books, tmp_path, monkeypatch):
    with tls_proxy(tmp_path / "ca.pem") as proxy:
        monkeypatch.setenv("LAURUS_CLUSTER_CA_FILE", str(tmp_path / "ca.pem"))
        proxy.target = f"{proxy.address}/{index_name(books.location)}"
        yield proxy


@pytest.fixture
def logged_in(monkeypatch):
    monkeypatch.setenv("LAURUS_CLUSTER_USER", "alma")
    monkeypatch.setenv("LAURUS_CLUSTER_PASSWORD", "s3cret")


def test_logins_and_certificates(proxy, logged_in, tmp_path, capsys):
    assert main(["explain", "--endpoint", proxy.target, "n:3"]) == 0
    assert {*proxy.logins} == {BASIC} and "s3cret" not in str(capsys.readouterr())
    token = Credentials(token="t0ken", ca_file=tmp_path / "ca.pem")
    with connect(proxy.target, credentials=token) as index:
        assert index.count() == 20 and proxy.logins[-1] == "Bearer t0ken"
    assert "t0ken" not in repr(token)
    proxy.logins.clear()
    with pytest.raises(UnavailableError, match="certificate is not trusted"):
        connect(proxy.target, credentials=Credentials(token="t0ken"))
    assert proxy.logins == []


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, b"no s3cret"), "refused the login"),
        ((400, b'{"error": {"reason": "bad s3cret, %b"}}' % BASIC.encode()), "bad …, Basic …"),
        ((307, b"", ("Location", "/elsewhere")), "redirects"),
        ((200, b"<html>"), "did not answer as OpenSearch does"),
    ],
)
def test_a_login_is_never_shown_or_passed_on(proxy, logged_in, reply, message):
    proxy.intercept = lambda request: reply
    with pytest.raises(LaurusError, match=message) as refusal:
        connect(proxy.target)
    assert "s3cret" not in str(refusal.value) and len(proxy.logins) == 1


def test_no_login_goes_where_a_model_or_a_projects_file_points(
    proxy, logged_in, tmp_path, monkeypatch
):
    session = Session(None, {})
    session.connect(proxy.target)
    session.close()
    monkeypatch.chdir(tmp_path)
    Path("pyproject.toml").write_text(f'[tool.laurus-dsl]\nendpoint = "{proxy.target}"\n')
    Path("a.laurus").write_text("n:3\n")
    asked = len(proxy.logins)
    assert main(["check", "a.laurus"]) == 0
    assert len(proxy.logins) > asked > 0 and {*proxy.logins} == {None}


def test_a_copy_between_clusters_keeps_their_logins_apart(proxy, books, logged_in, monkeypatch):
    monkeypatch.setenv("LAURUS_SOURCE_CA_FILE", Credentials.from_environment().ca_file)
    monkeypatch.setenv("LAURUS_SOURCE_TOKEN", "t0ken")
    assert main(["copy", proxy.target, books.location]) == 2  # The target is taken.
    assert {*proxy.logins} == {"Bearer t0ken"}


def test_a_search_is_one_request_and_still_notices_a_new_schema(proxy, books):
    with connect(proxy.target) as index:
        assert index.exists
        proxy.logins.clear()
        assert index.search("n:7").hits and len(proxy.logins) == 1
        books.add_field("later", {"Integer": {}})
        books.put_document("7", {"n": 7, "later": 1})
        books.commit()
        assert index.search("n:7").hits[0].fields == {"n": 7, "later": 1}


def test_a_silent_cluster_times_out(proxy):
    done = threading.Event()
    with connect(proxy.target) as index:
        assert index.exists
        proxy.intercept = lambda request: done.wait(5) and (500, b"")
        with pytest.raises(TimeLimitError), Deadline(0.1):
            index.count()
        with pytest.raises(UnavailableError, match=r"did not answer within 0\.1 s"):
            connect(proxy.target, timeout=0.1)
        done.set()


@pytest.mark.parametrize(
    "damage", [{"timed_out": True}, {"_shards": {"total": 4, "successful": 3, "failed": 0}}]
)
def test_a_partial_answer_with_status_200_is_an_error(proxy, damage):
    def intercept(request):
        if "_search?" in request.path:
            return 200, json.dumps(json.loads(request.forward(request.body)[1]) | damage).encode()
        return None

    proxy.intercept = intercept
    with connect(proxy.target) as index, pytest.raises(EngineError, match="no whole answer"):
        index.count()


def test_only_items_rejected_for_load_are_sent_again(proxy, books):
    bulks = []

    def intercept(request):
        if "_bulk" not in request.path:
            return None
        lines = request.body.splitlines(keepends=True)
        bulks.append([json.loads(line)["index"]["_id"] for line in lines[::2]])
        if len(bulks) > 1:
            return None
        kinds = ("rejected_execution_exception", "cluster_block_exception")
        refused = [{"index": {"status": 429, "error": {"type": k, "reason": k}}} for k in kinds]
        stored = json.loads(request.forward(b"".join(lines[4:]))[1])["items"]
        return 200, json.dumps({"items": refused + stored}).encode()

    proxy.intercept = intercept
    with (
        connect(proxy.target) as index,
        pytest.raises(EngineError, match=r"\(`2`\): cluster_block"),
    ):
        index.put_documents((id, {"n": -1}) for id in "123")
    assert bulks == [["1", "2", "3"], ["1"]]
    assert [books.get_documents(id)[0]["n"] for id in "123"] == [-1, 2, -1]


def test_with_a_shard_missing_no_read_passes_for_whole(books, tmp_path):
    (source,) = ask_cluster("GET", f"/{index_name(books.location)}").values()
    nowhere_for_the_second = {"number_of_shards": 2, "routing.allocation.total_shards_per_node": 1}
    with serving("cluster", tmp_path) as target:
        body = {"mappings": source["mappings"], "settings": nowhere_for_the_second}
        ask_cluster("PUT", f"/{index_name(target)}?wait_for_active_shards=0", body)
        with connect(target, timeout=1) as index:
            for read in (
                lambda: index.search("*"),
                lambda: index.count(),
                lambda: index.query("* | stats sum(n) by n"),
                lambda: list(index.scan()),
                lambda: [index.get_documents(id) for id in "abcdef"],
                index.get_stats,
            ):
                with pytest.raises(EngineError, match="shard"):
                    read()


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("opensearch+http://alma:s3cret@127.0.0.1:1/books", "LAURUS_CLUSTER_PASSWORD"),
        ("opensearch+http://127.0.0.1:1/books?password=s3cret", "only the options"),
        ("opensearch+http://127.0.0.1:1/books?shards=0", "from 1 to"),
        ("opensearch+http://127.0.0.1:1", "Write it as"),
        ("opensearch://127.0.0.1:1/books", "Write it as"),
        ("opensearch+http://127.0.0.1:1/../books", "Write it as"),
        *(
            (f"opensearch+http://127.0.0.1:1/{n}", "one index")
            for n in ("a*", "a,b", "_all", "a%2Fb")
        ),
    ],
)
def test_bad_addresses(address, message):
    with pytest.raises(UsageError, match=message) as refusal:
        connect(address)
    assert "s3cret" not in str(refusal.value)


def test_a_login_is_not_sent_unencrypted_to_another_machine():
    from laurus_dsl.engines.opensearch.address import read_address
    from laurus_dsl.engines.opensearch.transport import Transport

    with pytest.raises(UsageError, match="unencrypted"):  # Making one opens no connection.
        Transport(read_address("opensearch+http://search.invalid/a"), 1, Credentials(token="t"))


def test_the_history_keeps_no_login(tmp_path):
    from laurus_shell.prompt import _History
    from laurus_shell.storage import HistoryFile

    file = HistoryFile(str(tmp_path / "history"))
    _History(file).append_string("\\connect opensearch+https://alma:s3/c@ret@host:9200/books")
    assert file.recent() == ["\\connect opensearch+https://host:9200/books"]
    assert without_logins(query := "url:https://host:80/@alma a@b") == query
