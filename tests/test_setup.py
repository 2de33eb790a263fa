import io

import psutil
import pytest
import yaml
from conftest import EXAMPLES, ROOT, cli, until
from rich.console import Console

from nightdesk.errors import SetupError
from nightdesk.models.provision import ModelStore, ensure_encoders
from nightdesk.settings import load_settings
from nightdesk_memory import hub

SMALL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_end_to_end_through_real_ollama(spawn, environment):
    environment(model=SMALL_MODEL)
    assert "smollm2-135m-instruct" in cli("setup").stderr
    process, api = spawn()
    assert api.get("/v1/status").json()["ready"]
    assert cli("add", EXAMPLES).returncode == 0
    assert "10 years" in api.run("How long is the frame covered by the warranty?")["answer"]
    run = api.run("Why should brake fluid be changed every year?")
    assert run["usage"]["prompt_tokens"] > 50 and run["usage"]["completion_tokens"] > 0
    assert "water" in run["text"] and {claim["verdict"] for claim in run["claims"]} == {"supported"}

    ollama = psutil.Process(process.pid).children(recursive=True)
    assert any("ollama" in child.name() for child in ollama)
    process.kill()
    until(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in ollama))


def test_when_the_default_model_cannot_be_pulled_set_up_says_so_and_imports_the_small_one(
    ollama, environment, monkeypatch, tmp_path
):
    def download(repo, revision, patterns, folder):
        folder.mkdir(parents=True)
        (folder / "model.safetensors").write_text(repo)

    monkeypatch.setattr("nightdesk_memory.hub.download", download)
    environment(model="", cache=tmp_path / "cache")
    console = Console(file=io.StringIO(), width=300)
    for _ in range(2):
        assert ModelStore(ollama.url, load_settings(), console).ensure(True) == "smollm2-1.7b-instruct:nightdesk"
    assert "qwen3:4b-instruct could not be fetched" in console.file.getvalue()
    assert (ollama.log.count("/api/pull"), ollama.log.count("/api/create")) == (1, 1)


def test_an_interrupted_download_carries_on_where_it_stopped(site, monkeypatch, tmp_path):
    def weights(headers):
        start = int((headers["Range"] or "bytes=0-")[6:-1])
        return 206 if start else 200, b"0123456789"[start:], {"Content-Length": str(10 - start), "ETag": "x"}

    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", site.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10**9)
    monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda repo, name, revision: f"{site.url}/{name}")
    site.pages["/api/models/a/b"] = 200, {"id": "a/b", "sha": "1", "siblings": [{"rfilename": "w.bin"}]}
    site.pages["/w.bin"] = weights
    (tmp_path / "w.bin.1.part").write_bytes(b"abcd")
    hub.download("a/b", None, ["*.bin"], tmp_path)
    assert (tmp_path / "w.bin").read_bytes() == b"abcd456789"


def test_a_limited_reach_downloads_nothing_by_itself(start, ollama, tmp_path):
    start(model="absent", reach="offline")
    assert "/api/pull" not in ollama.log
    with pytest.raises(SetupError, match="nightdesk setup"):
        ensure_encoders(tmp_path, False, Console())


def test_compose_pins_images_checks_health_and_publishes_only_our_port():
    compose = yaml.safe_load((ROOT / "compose.yaml").read_text())
    services = compose["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["nightdesk"]
    assert all("healthcheck" in service for service in services.values())
    assert all(services[name]["image"].split(":")[1][0].isdigit() for name in ("ollama", "searxng"))
    assert list(compose["volumes"]) == ["data", "sandbox"]
    assert (services["sandbox"]["network_mode"], services["sandbox"]["volumes"]) == ("none", ["sandbox:/sandbox"])
