"""How far a report looks, and how much it says."""

from typing import NamedTuple


class Depth(NamedTuple):
    seconds: float  # the default budget
    results: int  # read of each search
    site_pages: int
    looks: int  # rounds of searching for one topic
    words: int  # of the sections together
    words_per_topic: int
    statements: int  # of the owner's that are cross-checked


DEPTHS = {
    "quick": Depth(120, 4, 8, 1, 330, 90, 40),
    "standard": Depth(600, 8, 20, 3, 690, 230, 150),
    "overnight": Depth(4 * 3600, 20, 150, 8, 2400, 600, 2000),
}
