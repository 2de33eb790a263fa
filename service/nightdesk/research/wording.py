"""Rewords a source's sentence so that it stands alone: "we", "it" and "the company" become names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nightdesk.research.claims import Claim, Quote
from nightdesk.research.english import (
    ADVERB,
    is_base_verb,
    is_common,
    is_finite,
    is_past,
    mid_sentence,
    proper_names,
    split_subject,
    third_person,
)
from nightdesk.research.values import MONTH, first_date
from nightdesk.research.voices import Subject, Voice, site_name
from nightdesk_memory.spelling import lemmas
from nightdesk_memory.text import STOP_WORDS

_FIRST_PERSON = re.compile(r"\b(?:[Ww]e|[Oo]urs?|us|ourselves|I|[Mm]y|me)\b")
_THE_COMPANY = re.compile(
    r"\b[Tt]he (?:company|firm|business|vendor|start-?up|manufacturer|(?:[a-z-]+ ){1,2}(?:maker|vendor|provider))\b"
)
_CONNECTIVE = re.compile(
    r"(?:However|Also|But|And|So|Therefore|Thus|Hence|Furthermore|Moreover|Separately|Additionally|In addition"
    r"|Note that|Note also that|Notice that|In fact|Of course|Meanwhile|Nevertheless|Nonetheless|Finally),? (?!far|on )"
)
_LEANS_BACK = re.compile(
    r"(?:It|Its|They|Their|He|His|She|Her|This|That|These|Those|Such|Each one|Each of|Both|Most of them|The rest"
    r"|The others?|The latter|The former|The same|On the other hand|Otherwise|Instead|Then|Here|There, |Another"
    r"|Other|For example"
    r"|For instance|Similarly|Likewise|Alternatively|Conversely|Again|As a result|Doing so|If so|If not"
    r"|To do (?:so|this)"
    r"|In (?:this|that|such|these|either|other words|contrast|particular)|After that|Because of this|First,"
    r"|Second,)(?!\w)"
)
_POINTS_BACK = re.compile(
    r"^[^,;]*\b(?:this|these|those|such)\b(?! (?:as|year|month|week))|\b(?:above|below|earlier|previously)[,.)]"
    r"|\ball of (?:that|this)\b"
    r"|\b(?:the (?:following|above|previous|preceding)|as follows|(?:Section|Table|Figure|Example"
    r"|Chapter|step) [A-Z\d][\d.]*)\b"
)
_NEEDS_PREVIOUS = re.compile(
    r"^(?:\S+ ){,4}(?:it|them|they|her|his)\b|\b(?:that total|each of them|s?he said)\b"
    r"|^The \w+ (?:is|will) "
)
_EMPTY_IT = re.compile(r"It(?:['’]s| is| can be| may be) (?:\w+ ){1,3}(?:for (?:\w+ ){1,5})?(?:to|that)\b")
_GENERIC_HEADING = re.compile(r"(?:ship|ment|ing|ion|ance|ence|y|s|iew|ort|ice|are|ure|uct)$")
_CONTRACTED = {"re": "are", "ve": "have", "ll": "will", "d": "would"}


@dataclass(frozen=True)
class Statement:
    text: str
    quote: Quote
    voice: Voice
    leans_on: Quote | None = None  # where a name in it comes from
    stands_alone: bool = True
    follows: Statement | None = None  # it makes sense only after this one

    @property
    def quotes(self) -> list[Quote]:
        return [self.leans_on, self.quote] if self.leans_on else [self.quote]

    def claim(self) -> Claim:
        is_cut_short = self.text[-1].isalnum() and self.quote.passage.kind == "prose" and self.text.isascii()
        return Claim(
            text=self.text + "." * is_cut_short,
            verdict="supported",
            citations=[quote.citation() for quote in self.quotes],
        )


def reword(quotes: Sequence[Quote], subject: Subject, voice: Voice) -> list[Statement]:
    """One statement for each sentence of a passage."""
    statements: list[Statement] = []
    for quote in quotes:
        follows = statements and "\n" not in quote.passage.text[statements[-1].quote.end : quote.start]
        statements.append(_reword(quote, statements[-1] if follows else None, subject, voice))
    return statements


def _reword(quote: Quote, previous: Statement | None, subject: Subject, voice: Voice) -> Statement:
    text, name = " ".join(quote.text.split()).lstrip("-*•▪◦ "), subject.short
    if quote.passage.kind != "prose":
        return Statement(text, quote, voice)
    if connective := _CONNECTIVE.match(text):
        text = _capital(text[connective.end() :])
    if voice == "users":
        said = _as_subject(text, "they", "their", "them", f"[{name}]") if text.startswith("They") else text
        framed = f"A {f'{name} ' * (name not in said)}user on {site_name(quote.passage)} writes: “{said}”"
        is_clear = not _LEANS_BACK.match(said) and not re.search(r"^(?:\S+ ){,3}(?:it|they)\b(?!.{25})", said)
        return Statement(framed, quote, voice, stands_alone=is_clear)
    text, leans_on = _under_heading(_with_subject(text, quote, subject), quote), None
    if previous and (continued := _continuing(text, previous, subject)):
        text, leans_on = continued, previous.leans_on or previous.quote
    is_in_focus = previous is None or subject.is_in(previous.text) or not proper_names(previous.text)
    if voice in ("own", "about") and name and is_in_focus and not subject.is_in(text) and not label_of(quote):
        text = re.sub(r"^The (?=team\b)", f"{name}'s ", _THE_COMPANY.sub(name, text, count=1))
    if voice == "about" and not quote.passage.public and name:  # in the owner's files, "they" are the subject
        text = _as_subject(text, "they", "their", "them", name) if re.match(r"They|Their", text) else text
    needs_previous = previous and not leans_on and not label_of(quote) and _NEEDS_PREVIOUS.search(text)
    if voice == "own" and not re.search(rf"[\"“”]|^We \w+ {re.escape(name)}", text):
        text = _as_subject(text, "we", "our", "us", name)
    text = re.sub(r"^([^,]+), (?:her|his|their) (co-founder),", r"\1, a \2,", text)
    is_dangling = (_LEANS_BACK.match(text) and not _EMPTY_IT.match(text)) or _POINTS_BACK.search(text)
    stands_alone = not is_dangling and not _FIRST_PERSON.search(text)
    if previous and leans_on and re.match(r"(?:He|She|His|Her) ", quote.text):  # the one before says who this is
        return Statement(text, quote, voice, leans_on, stands_alone, previous)
    if previous and needs_previous:
        return Statement(text, quote, voice, None, stands_alone and previous.stands_alone, previous)
    return Statement(text, quote, voice, leans_on, stands_alone)


def label_of(quote: Quote) -> str:
    """The heading, if it names the thing or the release that its sentences are about."""
    heading = quote.passage.heading.split(" > ")[-1]
    parts = re.findall(r"[^\W\d]+", heading)
    is_name = 0 < len(parts) <= 4 and all(part[0].isupper() for part in parts) and heading[0].isalpha()
    is_coined = (
        "&" in heading or not all(map(is_common, parts)) or (len(parts) == 1 and not _GENERIC_HEADING.search(heading))
    )
    is_setting = re.fullmatch(r"(\w+_\w+)(?:[ ,].*)?|([\w.-]+) \([a-z ]+\)", heading)
    is_release = len(first_date(heading) or ()) > 1 and len(heading) < 50
    if is_setting:
        return is_setting[1] or is_setting[2]
    return heading if is_release or (is_name and is_coined) else ""


def _with_subject(text: str, quote: Quote, subject: Subject) -> str:
    """Under a heading on maintainer scripts, "These scripts" in a paragraph's first sentence are those."""
    core = subject.core
    if subject.name or " " not in core or core.lower() not in quote.passage.heading.lower():
        return text
    if quote.start and quote.passage.text[quote.start - 1] != "\n":
        return text
    pointing = rf"\b([Tt])h(?:is|ese) {re.escape(core.split()[-1])}\b"
    return re.sub(pointing, lambda found: f"{found[1]}he {core}", text, count=1)


def _under_heading(text: str, quote: Quote) -> str:
    label = label_of(quote)
    first = text.partition(" ")[0]
    is_verb = is_finite(first.lower()) or ("VERB" in lemmas(first) and re.match(r"\w+ (?:the|an?|whether|each) ", text))
    lacks_subject = is_verb and first.endswith("s") and not quote.start
    if label and lacks_subject:
        return f"{label} {mid_sentence(text)}"
    if not label or re.search(rf"(?<!\w){re.escape(label)}(?!\w)", text):
        return text
    if first_date(label):
        label = (
            re.sub(r"^(\D*[\d.]+)(?:,| [–—-]) (.*\d{4}.*)", r"\1 (\2)", label)
            if not re.match(f"(?i){MONTH}", label)
            else label
        )
        label = f"Release {label}" if re.match(r"\d+\.\d", label) else label
        return (
            f"{label} {mid_sentence(text.lower()[0] + text[1:])}"
            if is_past(text.split()[0]) and "(" in label
            else f"{label}: {text}"
        )
    if re.match(r"(?:It|This) \w+", text) and (not text.startswith("This") or re.match(r"This (?:is|\w+s) ", text)):
        return f"{label} {text.partition(' ')[2]}"
    if text.startswith("Its "):
        return f"{label}'s {text[4:]}"
    opens = quote.start == 0 and quote.passage.opens_section
    if opens and (parts := split_subject(text)) and re.match(r"(?:Our|The|This) .*[^s]$", parts[0]):
        return f"{label}, {mid_sentence(re.sub('^This', 'the', parts[0]))},{parts[1]}"
    return f"{label}: {mid_sentence(text)}"


def _continuing(text: str, previous: Statement, subject: Subject) -> str | None:
    """A pronoun at the start mostly continues the subject of the sentence before."""
    pronoun = re.match(r"(It|He|She|They)(?= )|(Its|His|Her|Their)(?= )", text)
    if not pronoun or _EMPTY_IT.match(text) or not previous.stands_alone:
        return None
    if pronoun[0] in ("He", "She", "His", "Her"):
        people = [name for name in proper_names(previous.text) if _is_person(name, subject)]
        named = people[0] if people and (len(people) == 1 or previous.text.startswith(people[0])) else None
    else:
        before = re.sub(r",[^,]+,", "", previous.text, count=1) if subject.is_in(previous.text[:30]) else previous.text
        named = (split_subject(before) or ("",))[0]
        is_plural = named.endswith("s") and named[-2:] != "ss" and named.split()[-1].islower()
        speaks = re.match(r"(?:We|There|You)\b", previous.quote.text)
        if speaks or _LEANS_BACK.match(named) or is_plural != pronoun[0].startswith("Th"):
            return None
    return named and named + "'s" * bool(pronoun[2]) + text[pronoun.end() :]


def _is_person(name: str, subject: Subject) -> bool:
    return 1 < len(name.split()) <= 3 and not is_common(name.split()[0]) and not subject.is_in(name)


def _as_subject(text: str, nominative: str, possessive: str, objective: str, name: str) -> str:
    """The first of these pronouns becomes the name and the others "it", with their verbs in the singular."""
    text = re.sub(rf"(?i)\b({nominative})['’](re|ve|ll|d)\b", lambda m: f"{m[1]} {_CONTRACTED[m[2]]}", text)
    has_other_it, is_the_subject = re.search(r"(?i)\bits?\b", text), False

    def replace(match: re.Match[str]) -> str:
        nonlocal is_the_subject
        use_name = not is_the_subject or has_other_it
        is_the_subject |= bool(match["clause"]) or match.start() == 0
        if match["owner"]:
            return f"{name}'s" if use_name else "its"
        if match["self"]:
            return "itself"
        verbs = re.sub(r"[\w'’-]+", _verbs(), match["clause"] or "")
        return (name if use_name else "it") + verbs

    pronouns = (
        rf"\b(?:(?P<owner>(?i:{possessive}))|(?P<self>{possessive}selves)|{objective}"
        rf"|(?i:{nominative})(?P<clause>(?: (?!(?:{nominative}|{possessive}|{objective})\b)[^\s;]+)+)?)(?!\w)"
    )
    return re.sub(pronouns, replace, text)


def _verbs() -> Callable[[re.Match[str]], str]:
    """Inflects a clause's verb, and those joined to it: "design and test", "hold a report and renew it"."""
    main: list[str] = []

    def inflect(word: re.Match[str]) -> str:
        before, after = word.string[: word.start()].split(), word.string[word.end() :].split()
        if not main:
            main.extend([] if re.fullmatch(ADVERB, word[0]) else [word[0]])
            return third_person(word[0]) if main else word[0]
        is_joined = before[-1] in ("and", "but", "or") and "to" not in before and third_person(main[0]) != main[0]
        has_object = before[-2:-1] == main or (bool(after) and after[0] in STOP_WORDS - {"of", "and", "or"})
        is_verb = is_base_verb(word[0]) and ("NOUN" not in lemmas(word[0]) or has_object)
        if word[0] in ("are", "have", "were") and is_joined:
            return third_person(word[0])
        return third_person(word[0]) if is_joined and is_verb and main[0] not in ("do", "don't") else word[0]

    return inflect


def _capital(text: str) -> str:
    return text if "_" in text.partition(" ")[0] else text[:1].upper() + text[1:]
