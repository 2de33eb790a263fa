"""Installs a program from conda-forge into a folder, without root."""

import asyncio
import shutil
from pathlib import Path

from filelock import FileLock


def is_installed(prefix: Path) -> bool:
    return (prefix / "installed").exists()


def install_package(spec: str, prefix: Path) -> None:
    import rattler

    downloads = prefix.with_name(f"{prefix.name}.download")

    async def install() -> None:
        gateway, machine = rattler.Gateway(cache_dir=downloads), rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [spec], gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=downloads)

    with FileLock(f"{prefix}.lock"):
        if not is_installed(prefix):
            asyncio.run(install())
            for licences in downloads.glob("*/info/licenses"):
                shutil.copytree(licences, prefix / "licences" / licences.parts[-3], dirs_exist_ok=True)
            (prefix / "installed").touch()
            shutil.rmtree(downloads, ignore_errors=True)
