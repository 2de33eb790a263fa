"""Downloads from the model hub. Its own client starts an interrupted file afresh; this carries on where it stopped."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

LONGEST_WAIT = 86_400  # seconds; a mirror's users set the hub's timeout to years, which overflows a socket's


def download(repo: str, revision: str | None, patterns: Sequence[str], folder: Path) -> None:
    """Fetches the repository's top-level files that match. The caller keeps other processes out of the folder."""
    from huggingface_hub import HfApi, constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    listing = HfApi().model_info(repo, revision=revision, timeout=30)
    folder.mkdir(parents=True, exist_ok=True)
    for name in (file.rfilename for file in listing.siblings or []):
        if "/" in name or not any(fnmatch(name, pattern) for pattern in patterns) or (folder / name).exists():
            continue
        url = hf_hub_url(repo, name, revision=revision or listing.sha)
        size = get_hf_file_metadata(url, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)).size
        part = folder / f"{name}.{listing.sha}.part"
        with part.open("ab") as file:
            http_get(
                url,
                file,
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=size,
                displayed_filename=name,
            )
        part.rename(folder / name)
