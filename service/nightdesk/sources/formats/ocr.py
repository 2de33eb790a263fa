"""Scans and pictures of text, through Tesseract."""

import functools
import io
import os
import shutil
import subprocess

from PIL import Image, ImageOps, ImageSequence

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import plain
from nightdesk.sources.formats.parsed import Parsed
from nightdesk_memory.layout import Block, Page

MOST_LANGUAGES = 4  # each slows Tesseract down


def read(data: bytes) -> Parsed:
    picture, blocks = Image.open(io.BytesIO(data)), list[Block]()
    for number, frame in enumerate(ImageSequence.Iterator(picture), 1):
        blocks += [Page(f"p. {number}"), *recognise(ImageOps.exif_transpose(frame))]
    return Parsed(blocks)


def recognise(picture: Image.Image) -> list[Block]:
    if not shutil.which("tesseract"):
        raise Unreadable("It is a scan or a picture, and reading it needs Tesseract. Install tesseract-ocr, and retry.")
    picture.save(file := io.BytesIO(), "TIFF")
    command = ["tesseract", "stdin", "stdout", "-l", _languages(), "--psm", "1"]
    done = subprocess.run(
        command, input=file.getvalue(), capture_output=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
    )
    if done.returncode:
        raise Unreadable(f"Tesseract failed: {done.stderr.decode(errors='replace').strip()[-200:]}")
    return plain.blocks(done.stdout.decode())


@functools.cache
def _languages() -> str:
    listed = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout.splitlines()[1:]
    installed = sorted(set(listed) - {"osd", "snum", "equ"}, key=lambda language: (language != "eng", language))
    return "+".join(installed if len(installed) <= MOST_LANGUAGES else installed[:1])
