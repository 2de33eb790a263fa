"""ZIP archives, and the checks for the office formats that are ZIP files inside."""

import io
import zipfile
import zlib
from collections.abc import Iterator

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import LARGEST_FILE, LARGEST_UNPACKED, MOST_MEMBERS
from nightdesk.sources.formats.parsed import Parsed

PROTECTED = "The file is protected by a password."


def read(data: bytes) -> Parsed:
    parsed = Parsed([])
    parsed.attachments = _members(open_zip(data), parsed.skipped)
    return parsed


def open_zip(data: bytes) -> zipfile.ZipFile:
    refuse_encrypted_office(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    if len(members) > MOST_MEMBERS or sum(member.file_size for member in members) > LARGEST_UNPACKED:
        raise OverflowError(
            f"The file unpacks to more than {LARGEST_UNPACKED // 2**20:,} MB or {MOST_MEMBERS:,} files."
        )
    if "META-INF/manifest.xml" in archive.NameToInfo and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise Unreadable(PROTECTED)
    return archive


def refuse_encrypted_office(data: bytes) -> None:
    if data.startswith(b"\xd0\xcf\x11\xe0") and "EncryptedPackage".encode("utf-16-le") in data:
        raise Unreadable(PROTECTED)


def _members(archive: zipfile.ZipFile, skipped: list[str]) -> Iterator[tuple[str, bytes]]:
    for member in archive.infolist():
        if member.is_dir() or any(
            part.startswith(("__MACOSX", ".")) and part.strip(".") for part in member.filename.split("/")
        ):
            continue
        if member.flag_bits & 1:
            skipped.append(f"{member.filename}: {PROTECTED}")
        elif member.file_size > LARGEST_FILE:
            skipped.append(f"{member.filename}: It is larger than the limit of {LARGEST_FILE // 2**20} MB.")
        else:
            try:
                data = archive.read(member)
            except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError) as error:
                skipped.append(f"{member.filename}: It cannot be unpacked ({error}).")
            else:
                yield member.filename, data
