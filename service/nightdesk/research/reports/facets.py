"""What readers expect under the usual headings of a report on an organisation.

A heading such as "background" shares no word, and little meaning, with "founded in 2016". Its questions do.
"""

import re

ORGANISATION_TOPICS = [
    "Background and leadership",
    "Funding and growth",
    "Products and recent releases",
    "Pricing",
    "Security and compliance",
    "What customers say",
]
SUMMARY = "Summary"
JOBS = "Careers"
_OPINIONS = r"customers? (?:say|think)|reviews?|feedback|reputation|complain|opinion|sentiment|users|reception|weakness"
_PRODUCTS = r"product|offering|services|hardware|technology|what they (?:sell|do|make)"
# What a user's verdict is like, as opposed to the chat around it.
VERDICTS = [
    "My main complaint is that it keeps failing.",
    "The service was down for hours.",
    "It works well and was easy to set up.",
    "Support was slow to answer.",
    "The contract and the price are a problem.",
]
# Words of a heading: the questions that it implies, each with the words to search for it.
_FACETS = {
    rf"^{SUMMARY}$": {
        "How many customers does {} have?": "",
        "How many employees does {} have?": "",
        "What is the annual revenue of {}?": "",
    },
    r"background|history|company|overview|profile|who (?:they|it) (?:are|is)|origin": {
        "When was {} founded?": "founded history",
        "Where is {} headquartered or based?": "headquarters",
        "How many employees does {} have?": "employees",
    },
    r"lead(?:er|s)|management|executive|founder|who runs|people|team": {
        "Who is the CEO or chief executive of {}?": "CEO",
        "Who is the chief technology, product or operating officer of {}?": "leadership team",
        "Who is the chief financial officer of {}?": "CFO",
    },
    r"fund|financ|invest|backer|owner": {
        "How much did {} raise in its latest funding round?": "funding round",
        "Which investor led the funding round of {}?": "investors",
        "What is the annual revenue of {}?": "revenue",
    },
    r"growth|traction|revenue|scale|market|expansion|size": {
        "What is the annual revenue of {}?": "revenue",
        "How many customers does {} have, and in how many countries?": "growth",
        "Is {} profitable?": "profit",
    },
    r"career|hiring|jobs|recruit": {
        "How many open roles does {} have?": "careers jobs",
        "What benefits and leave does {} offer its staff?": "staff benefits",
    },
    r"pric|cost|fees?\b|plans|commercial|charg": {
        "What is the price of each plan?": "pricing plans",
        "What one-time fee does {} charge?": "setup fee",
        "Is there a free trial or a discount?": "trial discount",
    },
    _PRODUCTS: {
        "What is the main product of {}?": "products",
    },
    r"release|launch|features?|updates?|roadmap|recent|news|latest": {
        "What new feature did the latest version add?": "release notes",
        "What did {} launch or introduce?": "launch announcement",
    },
    r"secur|complian|certif|privacy|data protection|safety|trust|reliab": {
        "Which certification or audit report does {} hold?": "certification audit",
        "Where is customer data stored?": "data centers encryption",
        "What uptime does {} guarantee?": "uptime",
    },
    _OPINIONS: {
        "What is the main complaint, gripe or problem?": "reviews complaints",
        "Was there an outage or a failure?": "forum problems",
        "What works well for users?": "user experience",
        "Which customer saved money or time, and how much?": "customer stories",
    },
}


def questions_of(topic: str, name: str) -> dict[str, str]:
    """Each question, and the words that a search for it would use."""
    found: dict[str, str] = {}
    for heading, questions in _FACETS.items():
        if re.search(heading, topic, 0 if heading.startswith("^") else re.IGNORECASE):
            found |= {question.format(name): words for question, words in questions.items()}
    return found


def asks_for_products(topic: str) -> bool:
    return bool(re.search(_PRODUCTS, topic, re.IGNORECASE))


def asks_for_opinions(topic: str) -> bool:
    return bool(re.search(_OPINIONS, topic, re.IGNORECASE))
