"""The bill of materials, in CycloneDX's form, and the licences."""

import json
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

from nightdesk_memory.encoders.catalog import HubModel


def component(kind: str, name: str, version: str, licence: str, purl: str = "") -> dict[str, Any]:
    licences = [{"license": {"name": licence or "See its publisher"}}]
    return {"type": kind, "name": name, "version": version, "licenses": licences} | ({"purl": purl} if purl else {})


def of_package(package: Distribution) -> dict[str, Any]:
    about = package.metadata.json
    classified = [line.rpartition(":: ")[2] for line in about.get("classifier", []) if line.startswith("License ::")]
    licence = str(about.get("license_expression") or ", ".join(classified) or about.get("license", "")).partition("\n")[
        0
    ]
    return component(
        "library", package.name, package.version, licence[:100], f"pkg:pypi/{package.name.lower()}@{package.version}"
    )


def of_encoder(model: HubModel) -> dict[str, Any]:
    return component(
        "machine-learning-model", model.repo, model.revision, model.licence, f"pkg:huggingface/{model.name}"
    )


def of_programs(prefix: Path) -> Iterator[dict[str, Any]]:
    for record in (json.loads(file.read_text()) for file in sorted(prefix.glob("conda-meta/*.json"))):
        name, version = record["name"], record["version"]
        yield component("application", name, version, record.get("license", ""), f"pkg:conda/{name}@{version}")


def write_bill(components: Sequence[dict[str, Any]], folder: Path) -> dict[str, Path]:
    (folder / "sbom.json").write_text(
        json.dumps({"bomFormat": "CycloneDX", "specVersion": "1.6", "components": components}, indent=1)
    )
    lines = (f"{part['name']} {part['version']}: {part['licenses'][0]['license']['name']}\n" for part in components)
    (folder / "NOTICE").write_text("The encoders have been converted to 8-bit ONNX.\n\n" + "".join(lines))
    return {"sbom.json": folder / "sbom.json", "licences/NOTICE": folder / "NOTICE"}


def licence_files(package: Distribution) -> dict[str, Path]:
    listed = [
        file for file in package.files or [] if re.search(r"(?i)\.dist-info/.*(?:licen[cs]e|copying|notice)", str(file))
    ]
    return {f"licences/{package.name}/{'-'.join(file.parts[1:])}": Path(str(file.locate())) for file in listed}
