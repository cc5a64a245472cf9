"""`mvela data fetch` against a server on the loopback address."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from mvela.benchmarks import yahpo, yahpo_data
from mvela.cli import main

HELLO_BLOB_ID = "ce013625030ba8dba906f756967f9e9ca394464a"  # what git gives for "hello\n"


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200 if self.path in server.files else 404)
            self.end_headers()
            self.wfile.write(server.files.get(self.path, b""))

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def two_files(monkeypatch):
    monkeypatch.setattr(yahpo_data, "BLOB_IDS", {f"lcbench/{n}": HELLO_BLOB_ID for n in "ab"})


def fetch(mirror, scenario, folder):
    source = f"http://127.0.0.1:{mirror.server_port}"
    return CliRunner().invoke(
        main, ["data", "fetch", scenario, "--data", folder, "--source", source]
    )


def test_the_real_files_match_their_checksums_and_work(mirror, tmp_path, request):
    originals = request.getfixturevalue("yahpo_data") / "iaml_glmnet"
    mirror.files = {f"/iaml_glmnet/{path.name}": path.read_bytes() for path in originals.iterdir()}
    assert "3 verified files" in fetch(mirror, "iaml_glmnet", tmp_path).stdout
    assert 0 < yahpo("iaml_glmnet", 1489, data=tmp_path).objective([{"alpha": 0.5, "s": 1}])[0] < 1


def test_only_missing_and_damaged_files_are_downloaded(mirror, two_files, tmp_path):
    mirror.files = {"/lcbench/a": b"hello\n"}
    stopped = fetch(mirror, "lcbench", tmp_path)
    assert stopped.exit_code == 1
    assert "lcbench/b: HTTP Error 404" in stopped.stderr

    mirror.files["/lcbench/b"] = b"hello\n"
    (tmp_path / "lcbench" / "b").write_bytes(b"hel")
    assert fetch(mirror, "lcbench", tmp_path).exit_code == 0
    assert mirror.requests == ["/lcbench/a", "/lcbench/b", "/lcbench/b"]
    assert [path.read_bytes() for path in (tmp_path / "lcbench").iterdir()] == [b"hello\n"] * 2


def test_a_download_with_the_wrong_checksum_is_not_saved(mirror, two_files, tmp_path):
    mirror.files = {"/lcbench/a": b"goodbye\n"}
    assert "does not match its checksum" in fetch(mirror, "lcbench", tmp_path).stderr
    assert not list((tmp_path / "lcbench").iterdir())


def test_an_unknown_scenario_is_refused_before_any_request(mirror, tmp_path):
    assert "Unknown YAHPO scenario 'lc'" in fetch(mirror, "lc", tmp_path).stderr
    assert not mirror.requests
