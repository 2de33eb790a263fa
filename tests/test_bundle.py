"""The offline bundle, with real Ollama and SmolLM2-135M. The benchmark `air_gap` does the same with the 1.7B model."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from air_gap import prove
from conftest import cli

from nightdesk.bundle import images, installer

pytestmark = pytest.mark.skipif(not shutil.which("strace") and not os.environ.get("CI"), reason="needs strace")


def run(bundle, *arguments):
    return subprocess.run([sys.executable, bundle, *arguments], capture_output=True, text=True)


def test_a_bundle_installs_and_works_with_no_network_and_names_a_damaged_part(environment, encoders, tmp_path, request):
    request.addfinalizer(lambda: shutil.rmtree(tmp_path))  # several gigabytes
    environment(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    made = cli("bundle", "create", bundle := tmp_path / "bundle", "--no-images")
    assert made.returncode == 0, made.stderr
    found, targets, outside = prove(bundle, tmp_path)
    assert outside == set() and len(targets) >= 2  # the service and Ollama
    assert (found["status"]["ready"], found["status"]["reach"], found["ask"]["answer"]) == (True, "offline", "2014")
    assert [found[name]["outcome"] for name in ("explain", "report", "skill", "schedule")] == ["answered"] * 4
    assert found["explain"]["usage"]["completion_tokens"] and found["pdf"] == "%PDF-"
    assert len(found["assets"]) > 3 and all(found["assets"].values())
    installed = tmp_path / "nightdesk"
    listed = {part["name"] for part in json.loads((installed / "sbom.json").read_text())["components"]}
    assert {"nightdesk", "faiss-cpu", "ollama", "deepset/roberta-base-squad2"} <= listed and "pytest" not in listed
    assert list((installed / "licences" / "nightdesk").iterdir())

    first = (installed / "bin" / "nightdesk").resolve()
    assert run(bundle, "install", installed).returncode == 0 and (installed / "bin" / "nightdesk").resolve() != first
    own = {"HOME": str(tmp_path / "user")}
    assert (
        "2014"
        in subprocess.run(
            [installed / "bin" / "nightdesk", "run", "list"], env=own, capture_output=True, text=True
        ).stdout
    )

    part = next(p for p in json.loads(zipfile.ZipFile(bundle).read("manifest.json"))["parts"] if "roberta" in p["name"])
    with bundle.open("r+b") as file:
        file.seek(part["offset"])
        file.write(b"damage")
    refused = run(bundle, "install", tmp_path / "other")
    assert refused.returncode == 1 and part["name"] in refused.stderr and not (tmp_path / "other").exists()


def test_the_installer_hands_over_to_the_python_that_the_wheels_fit(monkeypatch, tmp_path):
    with zipfile.ZipFile(bundle := tmp_path / "bundle", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"python": "python3.99"}))
        archive.write(installer.__file__, "__main__.py")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs python3.99, which is not on the PATH" in run(bundle, "install", "there").stderr
    (python := tmp_path / "python3.99").write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    assert run(bundle, "install", "there").stdout == f"{bundle} install there\n"


def test_the_images_are_saved_where_docker_answers(monkeypatch, tmp_path):
    """Against a stand-in, since no engine runs in CI."""
    (docker := tmp_path / "docker").write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/log\necho ollama:1 nightdesk:1 nightdesk:1\n'
    )
    docker.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert images.save_images(tmp_path / "images.tar") == ["nightdesk:1", "ollama:1"]
    assert (tmp_path / "log").read_text().splitlines()[
        -1
    ] == f"save --output {tmp_path}/images.tar nightdesk:1 ollama:1"
