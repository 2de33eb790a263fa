"""A question, read against one table: what it asks for, of which rows, and which of its words are left over."""

import re
from collections.abc import Iterable

from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import find_filters
from nightdesk.research.tables.limits import find_limits
from nightdesk.research.tables.vocabulary import ANY_ROWS, CUES, FILLER, OF_A_FIGURE, find_cues, meanings
from nightdesk.research.values import NUMBER_WORDS, ORDINALS
from nightdesk_memory.text import terms

_ASKED_FOR = re.compile(
    r"\b(?:how many|how much|number of|(?:percentage|share|proportion) of|which|what(?! \w+ of\b)|name)\b"
    r"(?: (?:is|was|are|were|the|total|of|only))*((?: [\w'-]+){1,3})"
)
_EXTREME = rf"(?:{CUES['highest']}|{CUES['lowest']})\b"
_NTH = re.compile(rf"\b(?:({'|'.join(ORDINALS)})|(\d\d?)(?:st|nd|rd|th))[ -](?={_EXTREME})")
_SEVERAL = rf"({'|'.join(NUMBER_WORDS)}|\d\d?)"
_TOP = re.compile(rf"(?<=\bthe ){_SEVERAL} (?={_EXTREME})|(?<=\btop ){_SEVERAL}\b")
_NAME_FOR_ROWS = re.compile(
    r"\b(?:how many|(?:number|percentage|share) of|which|what|first|last|next|previous|only|in an?"
    r"|(?:most|least|fewest|more|fewer)(?= \w+s\b))(?: (?:different|total|other))? (?=(\w+))"
)
_GENERAL = ("count", "sum", "list")  # these go with any other cue: "which has the highest total?"
_GO_TOGETHER = [{"change", "share"}, {"average", "highest"}, {"average", "lowest"}]


class Request:
    def __init__(self, text: str, sheet: Sheet) -> None:
        self.sheet = sheet
        text = re.sub(r"\bthe us\b", "the usa", text.replace("n't", " not"))  # "us" is a stop word
        if any(column.terms == {"age"} for column in sheet.columns):
            text = text.replace("oldest", "highest age").replace("youngest", "lowest age")
        self.places, self.text = _places(text)
        limits, self._rest = find_limits(self.text, sheet)
        cues = find_cues(self._rest)
        self._cue_terms = {term for found in cues.values() for term in terms(found[0])}
        self._found = [*limits, *find_filters(self._rest, sheet, self._cue_terms)]
        self.filters = [f for f in self._found if len(f.rows) < 0.9 * len(sheet.rows) or f.relation != "has"]
        self.named = [f for f in self.filters if f.names_a_value]
        self.cues = {name: found for name, found in cues.items() if name in _GENERAL or not self._is_a_name(found)}
        self.asked = meanings(self.text)
        focus = terms(found[1]) if (found := _ASKED_FOR.search(self._rest)) else []
        self.focus = [term for term in focus if not any(term in f.used for f in self.named)]

    def _is_a_name(self, cue: re.Match[str]) -> bool:
        """Part of a value or of a header: "Top Gear", "last name", "market share"."""
        own, said = set(terms(cue[0])), set(terms(self._rest))
        headers = (column.terms for column in self.sheet.columns if column.terms <= said)
        return bool(own) and any(own <= name for name in (*headers, *(f.used for f in self.named)))

    @property
    def operation(self) -> str:
        ranks_averages = self.cues.keys() & {"highest", "lowest"} and re.match("which|who", self.text)
        ignored = {"average"} if ranks_averages else set()
        ignored |= {"count", "sum"} if re.match(r"(?:in )?(?:who|which|when)\b|in what\b", self.text) else set()
        return next((name for name in self.cues if name not in ignored), "list")

    @property
    def takes_several_steps(self) -> bool:
        """ "The biggest increase", "the total of the top three", "more than Ada", "from Monday to Friday"."""
        particular = self.cues.keys() - _GENERAL
        if len(particular) > 1 and (particular not in _GO_TOGETHER or self.operation == "average"):
            return True
        if len(self.places) > 1 and "sum" in self.cues and re.match("what is|what was|how", self.text):
            return True
        if self.text.startswith("how many") and particular & {"next", "previous", "first", "last"}:
            return True
        is_span = re.search(r"\bbetween\b|\bfrom .* (?:to|until|through) ", self._rest) and len(self.named) > 1
        compares = is_span or (re.search("(?<!other) than ", self._rest) and " or " not in self._rest)
        return bool(compares) and self.operation not in ("difference", "change")

    def drops_a_condition(self, stands_alone: bool) -> bool:
        """A word that the table cannot account for may be a condition: "... were cancelled?"."""
        headers = self.sheet.header_terms
        known = self._cue_terms.union(FILLER, terms(self.sheet.title), headers, *(f.used for f in self._found))
        known |= {"than", "between"} if len(self.named) > 1 else set()
        if any(column.is_numeric and column.terms.intersection(self.asked) for column in self.sheet.columns):
            known |= OF_A_FIGURE
        stems = {term[:5] for term in headers if len(term) > 5}  # "supply" for Supplier
        dropped = {t for t in terms(self._rest) if t not in known and t[:5] not in stems}
        dropped -= {term for word in self._rest.split() if headers & set(meanings(word)) for term in terms(word)}
        if any(term in ("no", "not", "without", "each") or term[0].isdigit() for term in dropped):
            return True
        return bool(dropped - self._names_for_rows() if stands_alone else dropped)

    def names_other_columns(self, used: Iterable[Column | None]) -> bool:
        """A column that is named and not used is a condition too: "... are over budget?"."""
        known = self._cue_terms.union(FILLER, terms(self.sheet.title), *(f.used | f.column.terms for f in self._found))
        known = known.union(self._names_for_rows(), *(column.terms for column in used if column))
        return not self.sheet.header_terms.isdisjoint(set(terms(self._rest)) - known)

    def _names_for_rows(self) -> set[str]:
        """What the question may call the rows. A title such as "Invoices" has settled that they are no complaints."""
        if re.search(r"\b[^\W\d]{3,}[^\Ws]s\b", self.sheet.title):
            return set(ANY_ROWS)
        if self.operation in ("count", "sum") and not self.filters:  # "How many wins?" may be any part of the rows
            return set(ANY_ROWS)
        return {*ANY_ROWS, *terms(" ".join(_NAME_FOR_ROWS.findall(self._rest)))}


def _places(text: str) -> tuple[range, str]:
    """The places of a ranking that are asked for, and the text without them."""
    if found := _NTH.search(text):
        place = ORDINALS.get(found[1]) or int(found[2])
        return range(max(place - 1, 0), place), _NTH.sub("", text)
    if found := _TOP.search(text):
        size = found[1] or found[2]
        return range(int(NUMBER_WORDS.get(size, size))), _TOP.sub("", text)
    return range(1), text
