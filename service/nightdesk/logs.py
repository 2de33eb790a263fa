"""Warnings go to standard error as text. They and all other events go to the home folder as JSON Lines."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

from pythonjsonlogger.json import JsonFormatter


@contextmanager
def logging_to(file: Path) -> Iterator[None]:
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=[console]
    )
    logging.getLogger("nightdesk").setLevel(logging.INFO)
    with closing(RotatingFileHandler(file, maxBytes=20 * 2**20, backupCount=2, encoding="utf-8")) as structured:
        structured.setFormatter(JsonFormatter(["levelname", "name", "message"], timestamp=True))
        logging.root.addHandler(structured)
        try:
            yield
        finally:
            logging.root.removeHandler(structured)
