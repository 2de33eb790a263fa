"""The Compose stack, for a bundle that is made in a checkout where Docker answers."""

import shutil
import subprocess
from pathlib import Path

from nightdesk.errors import SetupError

CHECKOUT = Path(__file__).parents[3]
FILES = ("compose*.yaml", "searxng/*", "docs/*.md", "docs/*.service")


def deployment_files() -> dict[str, Path]:
    found = (
        [file for pattern in FILES for file in CHECKOUT.glob(pattern)] if (CHECKOUT / "compose.yaml").exists() else []
    )
    return {str(file.relative_to(CHECKOUT)): file for file in found}


def save_images(file: Path) -> list[str]:
    """Their names; none without Docker."""
    if (
        not deployment_files()
        or not shutil.which("docker")
        or subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        return []
    _docker("compose", "build")
    _docker("compose", "pull", "--ignore-buildable")
    names = sorted(set(_docker("compose", "config", "--images").split()))
    _docker("save", "--output", str(file), *names)
    return names


def _docker(*arguments: str) -> str:
    done = subprocess.run(["docker", *arguments], cwd=CHECKOUT, capture_output=True, text=True)
    if done.returncode:
        raise SetupError(
            f"`docker {' '.join(arguments[:2])}` failed: {done.stderr[-500:]} Leave the images out with --no-images."
        )
    return done.stdout
