"""Writes the archive: a tar file of the parts, and behind it a small zip file, which Python can run."""

import hashlib
import io
import json
import os
import re
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import ollama
from rich.console import Console

from nightdesk import __version__
from nightdesk.bundle import images, installer, materials, wheels
from nightdesk.errors import SetupError
from nightdesk.models.provision import FALLBACK_MODEL, ModelStore, ensure_encoders, ollama_name
from nightdesk.models.server import cached_ollama, own_ollama, running_ollama
from nightdesk.settings import Settings
from nightdesk_memory.encoders import catalog

Parts = dict[str, Path]


def create_bundle(settings: Settings, file: Path, with_images: bool, console: Console) -> str:
    """Returns the archive's SHA-256."""
    ensure_encoders(settings.cache, True, console, settings.embedder)
    encoders, packages = (
        list(dict.fromkeys([*catalog.ALL, catalog.embedder_named(settings.embedder)])),
        wheels.distributions(),
    )
    parts = images.deployment_files()
    bill = [*map(materials.of_package, packages), *map(materials.of_encoder, encoders)]
    for encoder in encoders:
        parts |= _in_cache(settings.cache, encoder.folder(settings.cache))
    model = "none" if settings.quotes_only else _add_model(settings, parts, bill, console)
    try:
        with tempfile.TemporaryDirectory(dir=file.absolute().parent) as name:
            scratch = Path(name)
            console.print(f"Packing {len(packages)} Python packages")
            for package in packages:
                wheel = wheels.pack(package, scratch)
                parts |= {f"wheels/{wheel.name}": wheel} | materials.licence_files(package)
            if with_images and (saved := images.save_images(scratch / "images.tar")):
                parts["images.tar"] = scratch / "images.tar"
                bill += [materials.component("container", image, image.rpartition(":")[2], "") for image in saved]
            elif with_images:
                console.print("The Compose images are left out: they need Docker, and a checkout.")
            console.print(f"Writing {file}")
            _write(scratch / "bundle", parts | materials.write_bill(bill, scratch), model)
            (scratch / "bundle").replace(file)
    except OSError as error:
        raise SetupError(f"{file} could not be written: {error}.") from None
    return _digest(file)


def _add_model(settings: Settings, parts: Parts, bill: list[dict[str, Any]], console: Console) -> str:
    prefix = cached_ollama(settings.cache, True)
    with running_ollama(settings, True) as servers:
        name, shown, models = _stored_model(next(iter(servers)), settings, console)
    if models is None:  # it is on another machine, or another user's
        with own_ollama(settings, True) as url:
            name, shown, _ = _stored_model(url, settings, console)
        models = settings.cache / "models"
    path, _, tag = name.partition(":")
    folder = ["registry.ollama.ai", "library"][: 3 - len(path.split("/"))] + path.split("/")
    manifest = models.joinpath("manifests", *folder, tag or "latest")
    blobs = [models / "blobs" / f"sha256-{digest}" for digest in re.findall(r"sha256:(\w{64})", manifest.read_text())]
    parts |= _in_cache(settings.cache, prefix)
    parts |= {f"cache/models/{file.relative_to(models)}": file for file in (manifest, *blobs)}
    licence = (shown.license or "").strip().partition("\n")[0] or "Apache-2.0" * (name == ollama_name(FALLBACK_MODEL))
    bill += [
        *materials.of_programs(prefix),
        materials.component("machine-learning-model", name, _digest(manifest)[:12], licence),
    ]
    return name


def _stored_model(url: str, settings: Settings, console: Console) -> tuple[str, ollama.ShowResponse, Path | None]:
    """Its name, its description, and that Ollama's folder of models if it can be read from here."""
    name = (store := ModelStore(url, settings, console)).ensure(True)
    shown = store.client.show(name)
    weights = re.search(r"(?m)^FROM (/.+)$", shown.modelfile or "")
    return name, shown, Path(weights[1]).parents[1] if weights and os.access(weights[1], os.R_OK) else None


def _in_cache(cache: Path, folder: Path) -> Parts:
    files = [file for file in sorted(folder.rglob("*")) if file.is_symlink() or file.is_file()]
    return {f"cache/{file.relative_to(cache)}": file for file in files}


def _write(archive: Path, parts: Parts, model: str) -> None:
    """The zip file is small, so that even a system's old Python can run it, and hand over to the right one."""
    listed = []
    with tarfile.open(archive, "w", copybufsize=installer.CHUNK) as tar:  # type: ignore[call-overload]
        for name, file in parts.items():
            info, link = (
                tarfile.TarInfo(name),
                str(file.readlink()) if file.is_symlink() and name.startswith("cache/ollama/") else "",
            )
            info.type, info.linkname = tarfile.SYMTYPE if link else tarfile.REGTYPE, link
            info.size, info.mode = 0 if link else file.stat().st_size, 0o755 if os.access(file, os.X_OK) else 0o644
            with io.BytesIO() if link else file.open("rb") as data:
                digest = hashlib.file_digest(data, "sha256").hexdigest()
                data.seek(0)
                tar.addfile(info, data)
            offset = tar.offset - info.size - -info.size % tarfile.BLOCKSIZE
            listed.append(
                {
                    "name": name,
                    "offset": offset,
                    "size": info.size,
                    "sha256": digest,
                    "link": link,
                    "is_program": info.mode == 0o755,
                }
            )
    made_for = {"machine": installer.this_machine(), "python": installer.this_python()}
    manifest = {"version": __version__, **made_for, "model": model, "parts": listed}
    with zipfile.ZipFile(ending := io.BytesIO(), "w") as program:
        program.writestr("manifest.json", json.dumps(manifest, indent=1))
        program.writestr("__main__.py", Path(installer.__file__).read_text())
    with archive.open("ab") as whole:
        whole.write(ending.getvalue())


def _digest(file: Path) -> str:
    with file.open("rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()
