"""Packs the installed nightdesk and its dependencies as wheels again: the very files that run here, and no download."""

import re
import zipfile
from importlib import import_module, metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from wheel.wheelfile import WheelFile

OWN_PACKAGES = ("nightdesk", "nightdesk_memory", "nightdesk_skills")
_INSTALLERS_OWN = re.compile(r"\.pyc$|\.dist-info/(?:RECORD|INSTALLER|REQUESTED|direct_url\.json|uv_\w+\.json)$")


def distributions() -> list[metadata.Distribution]:
    wanted = [("nightdesk", "")]
    for name, extra in wanted:
        for needed in map(Requirement, metadata.requires(name) or []):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                more = [(str(canonicalize_name(needed.name)), its) for its in ("", *needed.extras)]
                wanted += [pair for pair in more if pair not in wanted]
    return [metadata.distribution(name) for name in sorted({name for name, _ in wanted})]


def pack(distribution: metadata.Distribution, folder: Path) -> Path:
    files = _files(distribution)
    stem = next(name for name in files if re.fullmatch(r"[^/]+\.dist-info/WHEEL", name)).removesuffix(
        ".dist-info/WHEEL"
    )
    tags = [tag.split("-") for tag in re.findall(r"(?m)^Tag: (\S+)", distribution.read_text("WHEEL") or "")]
    path = folder / f"{stem}-{'-'.join('.'.join(dict.fromkeys(part)) for part in zip(*tags, strict=True))}.whl"
    with WheelFile(path, "w", zipfile.ZIP_STORED) as wheel:
        for name, file in files.items():
            wheel.write(
                str(file),
                re.sub(r"^(?:\.\./)+(bin/)?", lambda up: f"{stem}.data/{'scripts' if up[1] else 'data'}/", name),
            )
    return path


def _files(distribution: metadata.Distribution) -> dict[str, Path]:
    commands = tuple(f"../bin/{entry.name}" for entry in distribution.entry_points)  # the installer writes these anew
    files = {
        str(file): Path(str(file.locate())) for file in distribution.files or [] if not str(file).endswith(commands)
    }
    if distribution.name == "nightdesk":  # an editable install only points at them
        files = {name: file for name, file in files.items() if ".dist-info/" in name}
        for root in (Path(import_module(package).__path__[0]) for package in OWN_PACKAGES):
            files |= {str(file.relative_to(root.parent)): file for file in root.rglob("*")}
    return {name: file for name, file in files.items() if file.is_file() and not _INSTALLERS_OWN.search(name)}
