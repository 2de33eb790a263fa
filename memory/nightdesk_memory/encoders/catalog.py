"""Which encoders we use, and how they get from the model hub into the cache."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from nightdesk_memory import hub

GRAPH_FORMAT = 1  # raise when architectures.py changes what it writes
HUB_FILES = ["config.json", "model.safetensors", "tokenizer.json"]


@dataclass(frozen=True)
class HubModel:
    repo: str
    revision: str
    licence: str = field(default="", compare=False)
    tokenizer_from: HubModel | None = None

    @property
    def name(self) -> str:
        return f"{self.repo}@{self.revision}"

    def folder(self, cache: Path) -> Path:
        return cache / "encoders" / f"{self.repo.split('/')[1]}-{self.revision[:8]}-{GRAPH_FORMAT}"


EMBEDDER = HubModel("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "Apache-2.0")
RANKER = HubModel("cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a", "Apache-2.0")
MULTILINGUAL_RANKER = HubModel(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "1427fd652930e4ba29e8149678df786c240d8825", "Apache-2.0"
)
SPAN_READER = HubModel(
    "deepset/roberta-base-squad2",
    "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "CC-BY-4.0",
    # The same vocabulary, published in the one-file format.
    tokenizer_from=HubModel("deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf"),
)
TEXT_READER = HubModel("google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2", "Apache-2.0")
ENTAILER = HubModel("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb", "MIT")
ALL = (EMBEDDER, RANKER, MULTILINGUAL_RANKER, SPAN_READER, TEXT_READER, ENTAILER)


def embedder_named(name: str | None) -> HubModel:
    """From OWNER/REPO or OWNER/REPO@REVISION."""
    repo, _, revision = (name or EMBEDDER.repo).partition("@")
    return HubModel(repo, revision or (EMBEDDER.revision if repo == EMBEDDER.repo else "main"))


def missing(cache: Path, *more: HubModel) -> list[HubModel]:
    return [model for model in dict.fromkeys([*ALL, *more]) if not model.folder(cache).exists()]


def install(model: HubModel, cache: Path) -> None:
    """Download and convert one model. Its folder appears only when it is whole."""
    from safetensors.numpy import load_file

    from nightdesk_memory.encoders.architectures import write_graphs

    folder = model.folder(cache)
    download, building = folder.with_name(f"{folder.name}.download"), folder.with_name(f"{folder.name}.building")
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if folder.exists():
            return
        hub.download(model.repo, model.revision, HUB_FILES, download)
        if donor := model.tokenizer_from:
            hub.download(donor.repo, donor.revision, ["tokenizer.json"], download)
        shutil.rmtree(building, ignore_errors=True)
        building.mkdir()
        config = json.loads((download / "config.json").read_text())
        write_graphs(load_file(download / "model.safetensors"), config, building)
        for name in ("config.json", "tokenizer.json"):
            shutil.copy(download / name, building)
        building.rename(folder)
        shutil.rmtree(download)
