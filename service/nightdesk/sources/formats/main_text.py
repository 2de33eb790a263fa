"""Tells a page's content from what is hidden, and from menus, banners and teasers."""

import copy
import re
import warnings

from lxml.html import HtmlElement

from nightdesk.sources.formats.html_blocks import element_blocks
from nightdesk_memory.layout import Block, Heading, Paragraph, Table
from nightdesk_memory.text import word_set, words

warnings.filterwarnings("ignore", "SOCKS support")  # from trafilatura's downloader, which we never use

_NEVER_SHOWN = word_set(
    "title script style noscript template svg iframe object canvas button select textarea dialog s del"
)
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])(?:font-size|opacity)\s*:\s*0(?![.\d]*[1-9])"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4}",
    re.IGNORECASE,
)
_STORY = "//meta[@property='og:type' and @content='article' or @property='article:published_time']"
_CHROME_ROLES = word_set("navigation banner contentinfo complementary dialog alertdialog search menu")
_CHROME_NAME = re.compile(
    r"(?:^|[\s_-])(?:cookies?|consent|nav|navbar|navheader|navfooter|navigation|menu|breadcrumbs?|sidebar|footer|toc"
    r"|teaser|related|share|sharing|social|newsletter|promo|advert\w*|ads?|sr-only|visually-hidden)(?:$|[\s_-])",
    re.IGNORECASE,
)


def drop_unseen(page: HtmlElement) -> None:
    """Text that a visitor cannot see is where instructions for agents hide."""
    rules = re.sub(r"(?s)/\*.*?\*/|@media[^{}]*\{(?:[^{}]*\{[^{}]*\})*", "", " ".join(page.xpath("//style/text()")))
    hidden = {
        selector.strip()
        for selectors, _, style in (rule.partition("{") for rule in rules.split("}"))
        if _HIDING_STYLE.search(style)
        for selector in selectors.split(",")
    }
    for element in list(page.iterdescendants()):
        selectors = [f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())]
        is_hidden = (
            element.get("hidden") is not None
            or element.get("aria-hidden") == "true"
            or _HIDING_STYLE.search(element.get("style", ""))
            or not hidden.isdisjoint(selectors)
        )
        if element.tag in _NEVER_SHOWN or (is_hidden and element.tag != "body"):
            element.drop_tree()


def main_text(page: HtmlElement, is_busy: bool) -> list[Block]:
    """Markup says what is chrome on most pages; on a busy one trafilatura picks the article's paragraphs."""
    size, whole = len(page.text_content()), copy.deepcopy(page) if is_busy else page
    for element in list(page.iterdescendants()):
        if _is_chrome(element) and (element.tag == "nav" or len(element.text_content()) < max(size / 2, 300)):
            element.drop_tree()
    main = max(page.xpath("//main | //*[@role='main']"), key=lambda e: len(e.text_content()), default=page)
    blocks = element_blocks(main if len(main.text_content()) > len(page.text_content()) / 5 else page)
    return _article(whole, blocks) if is_busy else blocks


def _is_chrome(element: HtmlElement) -> bool:
    if element.tag in ("nav", "footer", "aside") or element.get("role") in _CHROME_ROLES:
        return True
    if element.tag == "header":
        return not element.xpath("ancestor::main | ancestor::article | .//h1")
    # An id is left alone: manuals make theirs from section titles, such as "cookies".
    return element.tag != "body" and bool(_CHROME_NAME.search(element.get("class", "")))


def _article(page: HtmlElement, blocks: list[Block]) -> list[Block]:
    """Our own blocks keep the headings and tables. A page that is no article, such as a price list, keeps more."""
    import trafilatura  # slow to import, and most libraries never need it

    is_story = bool(page.xpath(_STORY))
    found = trafilatura.extract(
        page, favor_precision=is_story, favor_recall=not is_story, include_comments=not is_story
    )
    article = f" {' '.join(words(found or ''))} "

    def is_in_article(block: Block) -> bool:
        if isinstance(block, Table):
            return not is_story or any(f" {' '.join(words(' '.join(row))[:12])} " in article for row in block.rows[:3])
        opening = words(block[0])[:12]
        return f" {' '.join(opening)} " in article and (
            len(opening) > 3 or block[0].strip() in (found or "").split("\n")
        )

    kept = list(map(is_in_article, blocks))
    for place in reversed(range(len(blocks) - 1)):
        kept[place] |= isinstance(blocks[place], Heading) and kept[place + 1]
    chosen = [block for block, is_kept in zip(blocks, kept, strict=True) if is_kept]
    if found and len(str(chosen)) < len(found) / 3:  # the markup called the article chrome
        return [Paragraph(line) for line in found.splitlines()]
    return chosen if found else blocks
