"""What sort of answer a question wants, judged from its grammar."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from nightdesk_memory.text import is_english, sentences, word_set

Wants = Literal["quantity", "date", "identifier", "name", "anything"]
AUXILIARY = r"(?:is|are|was|were|am|do|does|did|can|could|will|would|should|must|may|has|have|had)"
_ASKING_WORD = re.compile(r"(?i)\b(?:what|which|who|whom|whose|how|why|when|where)\b")
_YES_NO = re.compile(
    rf"(?i)^(?P<setting>(?:if|when|in|on|with|for|after|by|according)\b[^,]*, |[^:]*: )?"
    rf"(?P<verb>{AUXILIARY})(?:n['’]t)?\b"
)
_EXPLAIN = re.compile(
    rf"(?i)(?:^|[,;:] (?:and )?)(?:why|how (?:{AUXILIARY}|to|come)|explain|describe|summari[sz]e|tell me about|compare"
    r"|what happens|what(?: is|['’]s| are) the (?:differences?|purpose|point|(?:dis)?advantages?|pros))\b"
)
_IDENTIFIER_NOUN = (
    r"(?:setting|parameter|option|flag|switch|function|command|variable|var|directive|module|column|field|method|file"
    r"|signal|role|key|keyword|attribute|hook|program|header|pattern|placeholder|operator|class|property|endpoint)s?"
)
_ASKING_PHRASE = re.compile(
    r"(?i)\b(?:how (?:many|much|\w+)|what|which|whom?|whose|where|when)\b(?!.*, (?:what|which)\b)"
)
_FOCUS = re.compile(
    rf"(?i)\b(?:how many|how much|what|which|who)(?:['’]s| {AUXILIARY})? (?:the |an? )?(?:(?:\w+ )?\w+['’]s )?"
    rf"((?:(?!(?:{AUXILIARY}|of|in|for|on|to|that|the)\b)[\w-]+ ?){{1,2}})"
)
_VAGUE = word_set("name kind type sort year date default value number other")
_SUBJECT = re.compile(
    r"(?i:i|we|you|it|they|there)\b|(?:[Tt]he )?[A-Z\d][\w.'’-]*(?: (?:(?:of|the|de) )*[A-Z\d][\w.'’-]*)*"
    r"|(?:(?:an?|the|my|our|several) (?:[\w.-]+ (?!be |have ))?)?[\w.-]+(?= )"
)
_WANTS: list[tuple[Wants, str]] = [
    ("date", r"\b(?:what|which) (?:year|date|day|month|decade|century)\b|^when\b|\bwhen\W*$"),
    ("identifier", rf"\b(?:what|which) (?:[\w-]+ ){{0,2}}{_IDENTIFIER_NOUN}\b(?! (?:value|size|limit)\b)"),
    ("quantity", r"\bhow (?:many|much|long|often|old|far|big|large|tall|high|wide|deep|fast|heavy|soon|similar)\b"),
    ("identifier", rf"^(?:(?!what|which|who|how|default)\S+ ){{0,4}}{_IDENTIFIER_NOUN} (?:to|for|that|which|of)\b"),
    (
        "quantity",
        r"^(?!who|which (?!port)).*\b(?:(?<!total )number of|population|percentage|cost|price|temperature|weigh\w*|port"
        r"|max(?:imum)? (?:size|length|depth)|min(?:imum)? (?:size|length)|revenue|margin|valuation)\b",
    ),
    ("name", r"^(?:who|whose|where)\b|\b(?:who|whom|where)\W*$"),
]


@dataclass(frozen=True)
class Question:
    text: str

    @cached_property
    def is_english(self) -> bool:
        return is_english(self.text)

    @cached_property
    def core(self) -> str:
        """The sentence that asks, without the story before it."""
        parts = sentences(self.text) or [self.text]
        asking = [part for part in parts if part.endswith("?")] or parts
        return asking[-1] if len(asking[-1].split()) > 3 or _ASKING_WORD.match(asking[-1]) else self.text

    @cached_property
    def wants(self) -> Wants:
        return next((kind for kind, pattern in _WANTS if re.search(pattern, self.core.lower())), "anything")

    @property
    def wants_explanation(self) -> bool:
        return bool(_EXPLAIN.search(self.core)) and self.wants != "identifier"

    @property
    def is_yes_no(self) -> bool:
        return bool(_YES_NO.search(self.core)) and not re.search(r"(?i)\b(?:what|how (?:many|much))\b", self.core)

    @property
    def is_about_the_past(self) -> bool:
        return bool(
            re.search(r"(?i)\b(?:did|was|were|had|(?:19|20)\d\d)\b|^(?:who|which \w+) (?:led|\w+ed)\b", self.core)
        )

    @cached_property
    def focus(self) -> str:
        """The words that name what is asked for: "patents" in "How many patents does it hold?"."""
        found = _FOCUS.search(self.core)
        return " ".join(word for word in found[1].split() if word.lower() not in _VAGUE) if found else ""

    def statement(self, answer: str) -> str:
        """The question with an answer in place of its asking word: rough, but entailment models can read it."""
        text, count = _ASKING_PHRASE.subn(lambda _: answer, self.core, count=1)
        text = re.sub(r"\b(?:does|do|did) ", "", text.rstrip("?. ,"), count=1)
        return f"{text}." if count else f"{text} is {answer}."

    @property
    def assertion(self) -> str:
        """What a yes would assert."""
        found = _YES_NO.search(self.core)
        if not found:
            return self.core
        verb, rest = found["verb"].lower(), self.core[found.end() :].strip(" ?")
        subject = _SUBJECT.match(rest)
        if subject and verb not in ("do", "does", "did"):
            rest = f"{subject[0]} {verb}{rest[subject.end() :]}"
        return f"{found['setting'] or ''}{rest}."
