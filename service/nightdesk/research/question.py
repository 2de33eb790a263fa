"""What sort of answer a question wants, judged from its grammar."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from nightdesk.research.english import predicate_start
from nightdesk_memory.text import is_english, names, sentences, word_set

Wants = Literal["quantity", "date", "identifier", "name", "anything"]
AUXILIARY = r"(?:is|are|was|were|am|do|does|did|can|could|will|would|should|must|may|has|have|had)"
_ASKING_WORD = re.compile(r"(?i)\b(?:what|which|who|whom|whose|how|why|when|where)\b")
_YES_NO = re.compile(
    rf"(?i)^(?P<setting>(?:if|when|in|on|with|for|after|by|according)\b[^,]*, |[^:]*: )?"
    rf"(?P<verb>{AUXILIARY})(?:n['’]t)?\b"
)
_IS_OPEN = re.compile(
    r"(?i)\b(?:what|how (?:many|much))\b"
    r"|\b(?:more|less|above|below|before|after|over|under|\w+er) or (?:more|less|fewer|above|below|before|after"
    r"|over|under|\w+er)\b(?<!or later)(?<!or newer)"
    r"|\b(?:increase|rise|grow|up|win)\w* or (?:decrease|fall|shrink|down|lose)"
    # "Is it steel or aluminium?" offers a choice. "Is there ...", "Is it possible ..." and "2 or more" do not.
    r"|^(?:is|are|was|were) (?!there\b|it \w+ to\b|.*\b(?:either|any|both|if|when|whether|allowed|supported)\b)"
    r".* or (?!not\b|more\b|less\b|later\b|newer\b|older\b|higher\b|above\b|below\b)"
)
_EXPLAIN = re.compile(
    rf"(?i)(?:^|[,;:] (?:and )?)(?:why|how (?:{AUXILIARY}|to|come)|explain|describe|summari[sz]e|tell me about|compare"
    r"|what happens|what(?: is|['’]s| are) the (?:differences?|purpose|point|(?:dis)?advantages?|pros))\b"
)
_IDENTIFIER_NOUN = (
    r"(?:setting|parameter|option|flag|switch|function|command|variable|var|directive|module|column|field|method|file"
    r"|signal|role|key|keyword|attribute|hook|program|header|pattern|placeholder|operator|class|property"
    r"|endpoint|code|sysctl"
    r"|filename|clause|directory|folder|path)s?"
)
_DO, _BE = r"(?:do|does|did|can|could|will|would|should|must|may)", r"(?:['’]s| is| are| was| were)"
_THING = rf"(?P<thing>(?:(?!{AUXILIARY}\b)[\w'’-]+ ){{0,4}}?)"
_STATEMENTS = [
    (rf"(?:what|who|which){_BE} (?P<rest>.*)", "{rest} is {answer}."),
    (rf"how many {_THING}{_DO} (?P<rest>.*)", "{rest} {answer} {thing}."),
    (rf"(?:\w+ )?(?:what|which) (?=\w+ )(?!{_DO} ){_THING}{_DO} (?P<rest>.*)", "The {thing}that {rest} is {answer}."),
    (rf"(?:when|where) (?:{AUXILIARY}) (?P<rest>.*)", "{rest} in {answer}."),
    (rf"(?:for )?(?:how \w+|what|whom?) {_THING}{_DO} (?P<rest>.*)", "{rest} {answer} {thing}."),
    (rf"how \w+ {_THING}(?:is|are|was|were) (?P<rest>.*)", "{rest} is {answer} {thing}."),
    (
        r"(?:what|which) (?P<thing>[\w-]+(?: [\w-]+){0,2}?) (?P<rest>(?:\w+[^s]s|\w+ed|led) .*)",
        "{answer} is the {thing} that {rest}.",
    ),
    (rf"(?:what|which) {_THING}(?:is|are|was|were) (?P<rest>.*)", "The {thing}that is {rest} is {answer}."),
    (r"(?P<before>.*)\b(?:how \w+|what|which)\b(?P<rest>.*)", "{before}{answer}{rest}."),
    (r"(?P<before>.*?)\b(?:whom?|whose|where|when)\b(?P<rest>.*)", "{before}{answer}{rest}."),
]
_FOCUS = re.compile(
    rf"(?i)\b(?:how many|how much|(?:what|which|who){_BE}?) (?:the |an? )?(?:(?:\w+ )?\w+['’]s )?"
    rf"((?:(?!(?:{AUXILIARY}|of|in|for|on|to|that|the)\b)[\w-]+ ?){{1,2}})"
)
QUALIFIERS = {
    "default": re.compile(r"(?i)\bdefault|out of the box|unless I|haven['’]t"),
    "most": re.compile(r"(?i)\b(?:max\w*|largest|highest|high value|latest|at most|up to|no more than|limit)\b"),
    "least": re.compile(r"(?i)\b(?:min|minimum|smallest|lowest|low value|earliest|at least|down to)\b"),
}
_VAGUE = word_set("name kind type sort year date default value number other")
_SUBJECT = re.compile(
    r"(?i:i|we|you|it|they|there)\b|(?:[Tt]he )?[A-Z\d][\w.'’-]*(?: (?:(?:of|the|de) )*[A-Z\d][\w.'’-]*)*"
    r"|(?:(?:an?|the|my|our|several) (?:[\w.-]+ (?!be |have ))?)?[\w.-]+(?= )"
)
_WANTS: list[tuple[Wants, str]] = [
    (
        "date",
        r"\b(?:what|which)(?:['’]s the \w+| is the \w+)? (?:year|date|day|month|decade|century)\b"
        r"|^when (?:did|was|were|will)\b|\bwhen\W*$",
    ),
    ("identifier", rf"\b(?:what|which) (?:[\w-]+ ){{0,2}}{_IDENTIFIER_NOUN}\b(?! (?:value|size|limit)\b)"),
    (
        "quantity",
        r"\bhow (?:many|much|long|often|old|far|big|large|tall|high|wide|deep|fast|heavy|soon|quickly|similar)\b",
    ),
    ("identifier", rf"^(?:(?!what|which|who|how|default)\S+ ){{0,4}}{_IDENTIFIER_NOUN} (?:to|for|that|which|of)\b"),
    (
        "quantity",
        r"^(?!who|which (?!port)).*\b(?:(?<!total )number of|population|percentage|cost|price|temperature|weigh\w*|port"
        r"|size|length|depth|limit|revenue|profit|margin|valuation|speed|range|rate)\b",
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

    @cached_property
    def sort_of_identifier(self) -> str:
        """ "setting" in "Which setting turns it off?"."""
        found = re.search(rf"\b(?:what|which) (?:[\w-]+ ){{0,2}}({_IDENTIFIER_NOUN})\b", self.core.lower())
        found = found or re.search(rf"\b({_IDENTIFIER_NOUN})\b", self.core.lower())
        return found[1] if found and self.wants == "identifier" else ""

    @cached_property
    def is_nameless(self) -> bool:
        """It names nobody and nothing that a hop could start from."""
        return not any(" " in name for name in names(self.without_first_capital))

    @property
    def wants_explanation(self) -> bool:
        return bool(_EXPLAIN.search(self.core)) and self.wants != "identifier"

    @property
    def is_yes_no(self) -> bool:
        return bool(_YES_NO.search(self.core)) and not _IS_OPEN.search(self.core)

    @property
    def is_about_the_past(self) -> bool:
        return bool(
            re.search(r"(?i)\b(?:did|was|were|had|(?:19|20)\d\d)\b|^(?:who|which \w+) (?:led|\w+ed)\b", self.core)
        )

    @property
    def qualifiers(self) -> set[str]:
        """Common words that decide which of several values is meant."""
        return {kind for kind, pattern in QUALIFIERS.items() if pattern.search(self.core)}

    @property
    def without_first_capital(self) -> str:
        """So that a sentence's first word is not taken for a name."""
        return re.sub(
            r"(?:^|(?<=[.?!] ))[A-Z](?=[a-z]+\b(?!['’]s| [A-Z]))", lambda letter: letter[0].lower(), self.text
        )

    @cached_property
    def focus(self) -> str:
        """The words that name what is asked for: "patents" in "How many patents does it hold?"."""
        found = _FOCUS.search(self.core)
        return " ".join(word for word in found[1].split() if word.lower() not in _VAGUE) if found else ""

    def statement(self, answer: str) -> str:
        """The question and an answer as one sentence: rough grammar, but entailment models can read it."""
        text = self.core.rstrip("?. ,")
        for pattern, form in _STATEMENTS:
            if found := re.fullmatch(pattern, text, re.IGNORECASE):
                parts = found.groupdict("")
                thing = "" if parts.get("thing", "").strip() in answer else parts.get("thing")
                return form.format_map(parts | {"answer": answer, "thing": thing}).replace(" .", ".")
        return f"The {text} is {answer}."

    @property
    def assertion(self) -> str:
        """What a yes would assert."""
        found = _YES_NO.search(self.core)
        if not found:
            return self.core
        verb, rest = found["verb"].lower(), self.core[found.end() :].strip(" ?")
        subject = _SUBJECT.match(rest)
        if (place := predicate_start(rest, verb) or (subject and subject.end())) and verb not in ("do", "does", "did"):
            rest = f"{rest[:place]} {verb}{rest[place:]}"
        return f"{found['setting'] or ''}{rest}."
