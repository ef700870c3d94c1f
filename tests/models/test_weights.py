"""Finding a model by path or by name, against a loopback hub."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ladder.core.errors import LadderError
from ladder.models import weights
from tests.support.local import tiny_gguf, write_tiny_model

COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    """The one repository, acme/model. A file whose content is None is listed but refused."""

    def do_GET(self):
        files, name = self.server.files, self.path.partition(f"/{COMMIT}/")[2]
        self.server.requests.append((self.command, name))
        body = files.get(name)
        if self.path.partition("?")[0] == "/api/models/acme/model":
            listing = [{"rfilename": each} for each in files]
            body = json.dumps({"id": "acme/model", "sha": COMMIT, "siblings": listing}).encode()
        self.send_response(404 if body is None else 200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_api

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.requests = {}, []
        url = f"http://127.0.0.1:{server.server_port}"
        for name in ("HOME", "XDG_CACHE_HOME", "HF_HOME"):
            monkeypatch.setenv(name, str(tmp_path / "home"))
        monkeypatch.setenv("HF_ENDPOINT", url)
        # The client has read the variable already.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def publish_safetensors(hub, folder, **config):
    write_tiny_model(folder, **config)
    hub.files = {path.name: path.read_bytes() for path in folder.iterdir()}


QUANTISED = ["m-Q4_K_M.gguf", "m-IQ4_K.gguf", "m-Q4_K.gguf", "m.q8_0.gguf", "mmproj-Q8_0.gguf"]
SPLIT = ["big/m-F16-00001-of-00002.gguf", "big/m-F16-00002-of-00002.gguf"]


@pytest.mark.parametrize(
    ("choice", "files", "wanted"),
    [
        ("", QUANTISED, ["m-Q4_K_M.gguf"]),
        ("", ["README.md", "only.gguf"], ["only.gguf"]),
        (":Q8_0", QUANTISED, ["m.q8_0.gguf"]),
        (":q4_k", QUANTISED, ["m-Q4_K.gguf"]),
        (":m-IQ4_K.gguf", QUANTISED, ["m-IQ4_K.gguf"]),
        (":F16", QUANTISED + SPLIT, SPLIT),
        (":F16", [*SPLIT, "big/m-F16.gguf"], ["big/m-F16.gguf"]),
    ],
)
def test_only_the_chosen_model_is_downloaded(hub, tmp_path, choice, files, wanted):
    hub.files = {name: name.encode() for name in files}
    found = weights.find(f"acme/model{choice}", tmp_path)
    assert found.path.read_bytes() == wanted[0].encode()
    assert [name for method, name in hub.requests if method == "GET" and name] == wanted


def test_an_unknown_quantisation_lists_the_choices(hub, tmp_path):
    hub.files = dict.fromkeys(QUANTISED, b"x")
    with pytest.raises(LadderError, match=r"choose from .*m-Q4_K_M\.gguf"):
        weights.find("acme/model:Q3", tmp_path)


def test_safetensors_are_converted_once_and_then_need_no_network(hub, tmp_path, capsys):
    publish_safetensors(hub, tmp_path / "source")
    first = weights.find("acme/model", tmp_path)
    assert first.path.read_bytes() == tiny_gguf(tmp_path / "direct.gguf").read_bytes()
    assert not list((tmp_path / "home").rglob("*.safetensors"))
    out, err = capsys.readouterr()
    assert not out and "Downloading acme/model" in err
    hub.requests.clear()
    assert weights.find("acme/model", tmp_path) == first
    assert not hub.requests


def test_another_family_is_refused_before_its_weights_are_downloaded(hub, tmp_path):
    publish_safetensors(hub, tmp_path / "source", architectures=["GPT2LMHeadModel"])
    with pytest.raises(LadderError, match="name a repository of GGUF files"):
        weights.find("acme/model", tmp_path)
    assert ("GET", "model.safetensors") not in hub.requests


def test_a_failed_download_leaves_nothing_to_be_taken_for_the_model(hub, tmp_path):
    hub.files = {SPLIT[0]: b"first", SPLIT[1]: None}
    with pytest.raises(weights.Unreachable):
        weights.find("acme/model", tmp_path)
    assert not list((tmp_path / "home").rglob("*.gguf"))
    hub.files[SPLIT[1]] = b"second"
    assert weights.find("acme/model", tmp_path).path.read_bytes() == b"first"


def test_two_processes_share_one_download(hub, tmp_path):
    publish_safetensors(hub, tmp_path / "source")
    script = "from ladder.models.weights import *; print(find('acme/model', Path()))"
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(subprocess.check_output, [[sys.executable, "-c", script]] * 2)
    assert first == second
    assert hub.requests.count(("GET", "model.safetensors")) == 1


def test_a_name_that_the_hub_lacks_says_so(hub, tmp_path):
    with pytest.raises(LadderError, match=r"does not offer acme/typo \(HTTP 404\); check the name"):
        weights.find("acme/typo", tmp_path)


def test_a_hub_that_is_down_names_the_way_round(hub, tmp_path):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(weights.Unreachable, match="set `model` to a GGUF file's path"):
        weights.find("acme/model", tmp_path)


@pytest.mark.parametrize("model", ["models/typo.gguf", "models/folder", "typo", "~nobody9/m.gguf"])
def test_a_mistaken_path_is_not_sent_to_the_hub(hub, tmp_path, model):
    (tmp_path / "models/folder").mkdir(parents=True)
    with pytest.raises(LadderError, match="there is no file"):
        weights.find(model, tmp_path)
    assert not hub.requests


@pytest.mark.parametrize("changed", SPLIT)
def test_new_content_behind_a_path_is_a_new_model(tmp_path, changed):
    (tmp_path / "big").mkdir()
    for name in SPLIT:
        (tmp_path / name).write_bytes(b"old")
    before = weights.find(SPLIT[0], tmp_path).name
    os.utime(tmp_path / changed, (0, 0))
    assert weights.find(SPLIT[0], tmp_path).name == before
    (tmp_path / changed).write_bytes(b"new")
    assert weights.find(SPLIT[0], tmp_path).name != before


def test_a_missing_extra_gives_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(LadderError, match=r"pip install '\.\[local\]'"):
        weights.find("model.gguf", tmp_path)
