"""Installs or upgrades nightdesk from this archive: python3 FILE install DIR. Check it alone: python3 FILE verify.

This is the archive's __main__.py, so it uses the standard library only.
"""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

CHUNK = 2**22
REPLACED_WHOLE = ("cache/ollama", "licences")


def this_machine() -> str:
    return f"{platform.python_implementation()} on {sys.platform} {platform.machine()}"


def this_python() -> str:
    return f"python{sys.version_info.major}.{sys.version_info.minor}"


def hand_over(python: str, archive: Path, arguments: list[str]) -> None:
    """The wheels fit one minor version, which need not be the system's python3."""
    if not (found := shutil.which(python)):
        sys.exit(f"This archive needs {python}, which is not on the PATH. This is {this_python()}.")
    os.execv(found, [found, str(archive), *arguments])


def main(archive: Path, arguments: list[str]) -> None:
    if arguments != ["verify"] and (len(arguments) != 2 or arguments[0] != "install"):
        sys.exit(__doc__.partition("\n")[0])
    try:
        manifest = json.loads(zipfile.ZipFile(archive).read("manifest.json"))
    except (KeyError, ValueError, zipfile.BadZipFile):
        sys.exit("The archive's manifest.json is missing or damaged. Copy the archive again.")
    if arguments[0] == "install" and manifest["python"] != this_python():
        hand_over(manifest["python"], archive, arguments)
    with archive.open("rb") as file:
        if damaged := [part["name"] for part in manifest["parts"] if not is_whole(file, part)]:
            more = f" and {len(damaged) - 10} more" * (len(damaged) > 10)
            sys.exit(
                f"Missing or damaged: {', '.join(damaged[:10])}{more}. Nothing was changed. Copy the archive again."
            )
        print(f"All {len(manifest['parts'])} parts of nightdesk {manifest['version']} are whole.")
        if arguments[0] == "install":
            try:
                install(file, manifest, Path(arguments[1]).absolute())
            except (OSError, subprocess.CalledProcessError) as error:
                sys.exit(f"It could not be installed: {error}. An earlier install's program is still in place.")


def chunks(file: BinaryIO, part: dict[str, Any]) -> Iterator[bytes]:
    file.seek(part["offset"])
    for start in range(0, part["size"], CHUNK):
        yield file.read(min(CHUNK, part["size"] - start))


def is_whole(file: BinaryIO, part: dict[str, Any]) -> bool:
    digest = hashlib.sha256()
    for chunk in chunks(file, part):
        digest.update(chunk)
    return bool(digest.hexdigest() == part["sha256"])


def install(file: BinaryIO, manifest: dict[str, Any], target: Path) -> None:
    """The new program is built beside the old one, and takes its place last."""
    if manifest["machine"] != this_machine():
        sys.exit(f"This archive is for {manifest['machine']}, and this is {this_machine()}.")
    (programs := target / "programs").mkdir(parents=True, exist_ok=True)
    program = Path(tempfile.mkdtemp(prefix=f"{manifest['version']}-", dir=programs))
    program.chmod(0o755)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        for part in manifest["parts"]:
            unpack(file, part, Path(scratch))
        print("Installing the Python packages")
        install_wheels(Path(scratch, "wheels"), program)
        for name in REPLACED_WHOLE:
            if Path(scratch, name).exists():
                shutil.rmtree(target / name, ignore_errors=True)
        for name in (part["name"] for part in manifest["parts"] if not part["name"].startswith("wheels/")):
            os.renames(Path(scratch, name), target / name)
    defaults = {"BUNDLED": "true", "CACHE": str(target / "cache"), "MODEL": manifest["model"]}
    (program / "nightdesk.env").write_text(
        "".join(f"NIGHTDESK_{k}={json.dumps(v, ensure_ascii=False)}\n" for k, v in defaults.items())
    )
    (command := target / "bin" / "nightdesk").parent.mkdir(exist_ok=True)
    last = command.resolve().parents[1]  # a service may still be running from it
    (link := program / "link").symlink_to(program / "bin" / "nightdesk")
    link.replace(command)
    for older in set(programs.resolve().iterdir()) - {program.resolve(), last}:
        shutil.rmtree(older, ignore_errors=True)
    print(f"Installed. Start it, or restart it, with: {command} serve")


def unpack(file: BinaryIO, part: dict[str, Any], folder: Path) -> None:
    (path := folder / part["name"]).parent.mkdir(parents=True, exist_ok=True)
    if part["link"]:
        path.symlink_to(part["link"])
        return
    with path.open("wb") as written:
        written.writelines(chunks(file, part))
    path.chmod(0o755 if part["is_program"] else 0o644)


def install_wheels(folder: Path, program: Path) -> None:
    """With the archive's own pip, since a system's Python may have none."""
    venv.create(program, symlinks=True)
    python, wheels = program / "bin" / "python", sorted(folder.iterdir())
    pip = next(wheel for wheel in wheels if wheel.name.startswith("pip-")) / "pip"
    options = ["--quiet", "--no-index", "--no-deps", "--no-compile", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([python, "-I", pip, "--isolated", "install", *options, "--ignore-installed", *wheels], check=True)
    subprocess.run(
        [python, "-I", "-m", "compileall", "-qq", "-j0", "-x", "/tests?/", program / "lib"], capture_output=True
    )


if __name__ == "__main__":
    main(Path(sys.argv[0]), sys.argv[1:])
