"""What one step learnt from the world: the model, the web, the indexes, the terminal. A replay is given the same."""

import copy
import hashlib
import json
from collections.abc import Callable
from typing import Any

from nightdesk import errors
from nightdesk.errors import NightdeskError

Reel = dict[str, list[dict[str, Any]]]  # for each call, its outcomes in turn


class NotOnTape(BaseException):
    """A replay has asked what the run did not. Nothing on the way up may take this for a failure of its own."""


class Recorder:
    def __init__(self) -> None:
        self.reel: Reel = {}

    def __call__[T](self, name: str, arguments: object, work: Callable[[], T]) -> T:
        outcomes = self.reel.setdefault(_label(name, arguments), [])
        try:
            value = work()
        except NightdeskError as error:
            outcomes.append({"error": type(error).__name__, "message": str(error)})
            raise
        outcomes.append({"value": copy.deepcopy(value)})
        return value


class Player:
    def __init__(self, reel: Reel) -> None:
        self._outcomes = {label: iter(outcomes) for label, outcomes in reel.items()}

    def __call__[T](self, name: str, arguments: object, work: Callable[[], T]) -> T:
        outcome = next(self._outcomes.get(_label(name, arguments), iter(())), None)
        if outcome is None:
            raise NotOnTape(name)
        if "error" in outcome:
            raise getattr(errors, outcome["error"], NightdeskError)(outcome["message"])
        value: T = outcome["value"]
        return value


def _label(name: str, arguments: object) -> str:
    return f"{name} {hashlib.blake2s(json.dumps(arguments).encode(), digest_size=8).hexdigest()}"
