from types import SimpleNamespace

from markdown_it import MarkdownIt

from nightdesk_memory.spelling import respell
from nightdesk_memory.text import terms

SHIPS = {
    "a.md": "# Marlin Bay\n\nThe Marlin Bay is a cargo ship built on 4 May 1987 in Norway. She has 6 cranes.",
    "b.md": "# Orca Point\n\nThe Orca Point is a passenger ship built on 9 March 1987 in Japan. She has two cranes.",
}


def test_short_answers_come_with_their_source(api):
    api.add_examples()
    for question, answer, source in [
        ("How long is the frame covered by the warranty?", "10 years", "handbook.md"),
        ("How many people work at Harbour Lane Cycles?", "46", "handbook.md"),
        ("What does the Tug cost?", "5,200", "models.csv"),
        ("Who supplies the motors?", "Nordwind Drives", "supplier-update.eml"),
        ("Does the warranty cover brake pads?", "no", "handbook.md"),
        ("Can a bicycle be returned within 30 days?", "yes", "handbook.md"),
    ]:
        run = api.run(question)
        assert answer in (run["answer"] or ""), question
        assert run["claims"][-1]["citations"][0]["source"] == source
        assert "[1]" in run["text"] and "quotes only" in run["text"]


def test_two_things_are_looked_up_and_compared(api):
    api.add(SHIPS)
    api.add_examples()
    for question, answer in [
        ("Which was built first, the Marlin Bay or the Orca Point?", "Orca Point"),
        ("Which ship has more cranes, Orca Point or Marlin Bay?", "Marlin Bay"),
        ("Which is a passenger ship, Marlin Bay or Orca Point?", "Orca Point"),
        ("Were Marlin Bay and Orca Point built in the same country?", "no"),
        ("Are Marlin Bay and Orca Point both ships?", "yes"),
        ("Which is lighter, the Tug or the Barge?", "Barge"),
    ]:
        run = api.run(question)
        assert (run["answer"], sum(len(claim["citations"]) for claim in run["claims"])) == (answer, 2), question


def test_why_questions_get_a_cited_paragraph(api):
    api.add_examples()
    run = api.run("Why should brake fluid be changed every year?")
    assert (run["outcome"], run["answer"]) == ("answered", None)
    assert "absorbs water" in run["text"] and "boiling point" in run["text"]
    assert "Refunds" not in run["text"]


def test_other_languages_are_answered_from_their_own_sources(api):
    api.add({"de": "Die Werkstatt öffnet um acht Uhr. Die Garantie auf den Rahmen gilt zehn Jahre."})
    api.add({"zh": "工厂位于苏州。电池的保修期是两年。", "en": "The canteen serves soup on Mondays."})
    assert "zehn Jahre" in api.run("Wie lange gilt die Garantie auf den Rahmen?")["claims"][0]["text"]
    assert "两年" in api.run("电池的保修期是多久？")["claims"][0]["text"]


def test_no_evidence_gives_no_answer_and_no_citation(api):
    """Case 21."""
    api.add({}, "vacant")
    for kind in ("ask", "report"):
        run = api.run("warranty terms", kind, collections=["vacant"])
        assert (run["outcome"], run["claims"]) == ("not_found", [])
        assert "vacant is empty" in run["text"]
    api.add_examples()
    for kind, text in [
        ("ask", "Who is the mayor of Lisbon?"),
        ("ask", "What is the annual profit of Harbour Lane Cycles?"),
        ("ask", "What is the default of brake_wear_limit?"),
        ("ask", "why do volcanoes erupt?"),
        ("ask", "Does the canteen serve fish?"),
        ("report", "Write a report on Zephyr Mining, covering warranty and prices"),
        ("report", "deep sea fishing quotas"),
    ]:
        run = api.run(text, kind)
        assert (run["outcome"], run["answer"], run["claims"]) == ("not_found", None, []), text
        assert "Insufficient evidence" in run["text"]


def test_a_sources_markup_stays_text(api):
    api.add({"[x](y).txt": "The gate code is 4417 <script>alert(1)</script> ![a](http://127.0.0.1/a.png) \x1b[31m."})
    text = api.run("What is the gate code?")["text"]
    assert "4417" in text and "\x1b" not in text
    assert not any(tag in MarkdownIt().render(text) for tag in ("<script", "<img", "<a "))


def test_a_year_is_not_given_for_how_long_ago(api):
    api.add_examples()
    for question in ("How many years ago was Harbour Lane Cycles founded?", "How old is Harbour Lane Cycles?"):
        assert "2014" not in (api.run(question)["answer"] or "")


def test_silence_is_no_denial_and_one_row_is_no_ranking(api):
    api.add_examples()
    api.add(
        {
            "crew.md": "# Crew\n\n"
            + "The crew sails often. " * 40
            + "\n\n| Sailor | Voyage |\n| - | - |\n| Ames | Baltic |\n| Berg | Arctic |"
        }
    )
    for question in ("Does Harbour Lane Cycles have a warranty hotline?", "Which sailor made the longest voyage?"):
        assert api.run(question)["answer"] is None, question


def test_the_first_chapter_s_heading_does_not_name_the_second(api):
    api.add({"inns.md": "# Varde Inn\n\nA night costs $85.\n\n# Selby Lodge\n\nA night costs $140.\n"})
    assert api.run("What is the cost of a night at the Varde Inn?")["answer"] == "$85"
    assert api.run("What is the cost of a night at the Selby Lodge?")["answer"] == "$140"


def test_a_sentence_that_a_later_document_revises_gives_way_also_without_a_memory(api):
    for name, cost in (("plan.txt", "$4.6 million"), ("update.txt", "$5.6 million")):
        api.add({name: f"The new laboratory will cost {cost} to build and $300,000 a year to run."})
    run = api.run("How much will the new laboratory cost to build?", memory=False)
    assert run["answer"] == "$5.6 million" and "$4.6 million" in run["text"]


def test_a_slip_is_mended_and_a_real_word_is_not():
    corpus = SimpleNamespace(frequency=terms("coastal trail field").count)
    assert respell(corpus, "wihch caostal trial was filed three times") == "which coastal trial was filed three times"


def test_shorthand_is_read_as_the_sources_spell_it(api):
    api.add({"tool.md": "The environment variable DEPOT_HOME names the folder for parcels. Logs go to the console."})
    assert api.run("env var for the parcels folder")["answer"] == "DEPOT_HOME"
