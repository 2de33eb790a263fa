import gzip
import itertools
import time
from ipaddress import ip_address

import pytest
import yaml
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from servers import Site, page
from test_formats import pdf

from nightdesk.errors import Refused, Unreadable
from nightdesk.sources import fetch
from nightdesk.sources.fetch import Fetcher
from nightdesk.sources.reach import Reach, is_public
from nightdesk.sources.searxng import LONGEST_QUERY, plain_query
from nightdesk.trail import Trail

QUESTION = "How many berths does Tarnwick Marina have?"
MARINA = page("Tarnwick Marina", "<p>Tarnwick Marina has 340 berths. It opened in 1988.</p>")


def get(url, mode="web", listed=("127.0.0.1",), private=False):
    trail = Trail(time.monotonic() + 30, private=private)
    return trail.wait_for(Fetcher(Reach(mode, listed)).get(url, trail))


def test_the_web_alone_answers_and_each_version_of_a_page_is_kept(start, engine, site):
    api = start()
    for berths, version in (("340", 1), ("340", 1), ("365", 2)):
        site.pages["/marina"] = MARINA.replace("340", berths)
        run = api.run(QUESTION)
        cited = run["claims"][0]["citations"][0]
        assert berths in run["answer"] and not run["private"]
        assert (cited["source"], cited["version"]) == (f"{site.url}/marina", version)
    assert "340" in api.get(f"/v1/documents/{cited['document']}/text?version=1").text
    assert api.sources("Tarnwick") == []


def test_an_unchanged_page_costs_a_conditional_request(start, engine, site):
    full = 200, MARINA, {"Content-Type": "text/html", "ETag": "v1"}
    asked = []
    site.pages["/m"] = lambda headers: asked.append(headers["If-None-Match"]) or ((304, "") if asked[-1] else full)
    engine.listing(f"{site.url}/m")
    api = start()
    assert ["340" in api.run(QUESTION)["answer"] for _ in range(2)] == [True, True]
    assert asked == [None, "v1"]


def test_a_second_search_a_sites_links_and_a_pdf_are_followed(start, engine, site):
    site.pages["/line"] = page(
        "Gull Line", "<p>The Gull Line ferry is run by Tarnwick Shipping.</p><a href=/f>Fares</a>"
    )
    site.pages["/firm"] = 200, pdf("Tarnwick Shipping began trading in 1931."), {"Content-Type": "application/pdf"}
    site.pages["/f"] = page("Gull Line fares", "<p>A single ticket costs $7.</p>")
    engine.unlisted |= {"/f", "/firm"}
    api = start()
    assert "7" in api.run("How much does a single ticket on the Gull Line cost?")["answer"]
    engine.site = type("Index", (), {"url": site.url, "pages": {"/line": "Gull Line", "/firm": "Tarnwick"}})
    engine.unlisted = set()
    assert api.run("When did the company that runs the Gull Line begin trading?")["answer"] == "1931"


def test_a_newer_source_beats_an_older_one(start, engine, site):
    site.pages["/old"] = page("Marina news", "<time datetime=2019-04-02></time><p>Tarnwick Marina has 120 berths.</p>")
    site.pages["/new"] = page(
        "Tarnwick Marina",
        "<time datetime=2025-06-01></time><p>Today 340 berths and a fuel pontoon await visiting yachts.</p>",
    )
    api = start()
    run = api.run(QUESTION)
    assert run["answer"].startswith("340") and "older source says otherwise" in run["text"]


def test_no_private_text_is_sent_out(start, engine, site):
    site.pages["/marina"] = MARINA
    api = start()
    api.add({"memo": "Tarnwick Marina is our takeover target under Project Nightjar, led by Zeller Partners."})
    for kind, text in (
        ("ask", QUESTION),
        ("report", "Report on Tarnwick Marina, covering takeover, berths and history"),
    ):
        assert api.run(text, kind)["private"]
    assert len(engine.queries) >= 4
    assert not any(word in str(engine.log + site.log).lower() for word in ("nightjar", "zeller", "partners"))
    with pytest.raises(Refused, match="private"):
        get(f"{site.url}/marina", private=True)


def test_a_documents_only_run_searches_nothing(start, engine):
    """Case 24."""
    api = start()
    api.add_examples()
    assert api.run("When was Harbour Lane Cycles founded?", web=False)["searched"] == {"documents": 3, "pages": 0}
    assert "offline" in start(reach="offline").run(QUESTION, web=True)["text"]
    assert engine.log == []


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((403, "Forbidden"), "search.formats"),
        ((200, "<html>results</html>"), "search.formats"),
        ((200, {"results": [], "unresponsive_engines": [["bing", "Suspended: CAPTCHA"]]}), "degraded"),
        ((302, "", {"Location": "/elsewhere"}), "status 302"),
    ],
)
def test_a_search_outage_is_not_absence_and_is_not_remembered(start, engine, site, reply, message):
    """Cases 7 and 8."""
    site.pages["/marina"], engine.reply = MARINA, reply
    api = start()
    run = api.run("Report on Tarnwick Marina, covering berths, history and fees", "report")
    assert (run["status"], run["outcome"], len(engine.log)) == ("failed", "search_unavailable", 1)
    assert message in run["text"] and "Insufficient" not in run["text"]
    engine.reply = None
    assert "340" in api.run(QUESTION)["answer"]


def test_the_library_still_answers_during_an_outage(start, environment):
    api = start(searxng_url=environment.dead_url)
    api.add_examples()
    run = api.run("When was Harbour Lane Cycles founded?")
    assert run["answer"] == "2014" and "SearXNG cannot be reached" in run["text"]


def test_pages_that_cannot_be_read_are_not_absence(start, engine, site):
    site.pages["/app"] = "<title>Tarnwick Marina</title><div id=app></div><script src=/a.js></script>"
    api = start()
    run = api.run(QUESTION)
    assert run["outcome"] == "search_unavailable"
    assert "Could not read" in run["text"] and "JavaScript" in run["text"]
    assert api.run("zzzz qqqq")["outcome"] == "not_found"


def test_bundled_settings_enable_json():
    assert "json" in yaml.safe_load((ROOT / "searxng" / "settings.yml").read_text())["search"]["formats"]


@given(st.text() | st.text("!:<g \n", max_size=1000))
def test_a_query_is_short_and_holds_no_command(text):
    query = plain_query(text)
    assert len(query) <= LONGEST_QUERY
    assert not any(word[0] in "!:<" for word in query.split())


@pytest.mark.parametrize("inner", ["127.0.0.1", "10.1.2.3", "100.64.0.1", "169.254.1.1", "224.0.0.1", "0.0.0.0"])
def test_internal_addresses_are_recognised_in_every_disguise(inner):
    packed = ip_address(inner).packed.hex()
    for form in (inner, f"::ffff:{inner}", f"64:ff9b::{inner}", f"2002:{packed[:4]}:{packed[4:]}::", f"::{inner}"):
        assert not is_public(ip_address(form))
    assert is_public(ip_address("93.184.216.34")) and is_public(ip_address("2606:2800::1"))


def test_each_reach_mode_keeps_to_its_hosts(site):
    site.pages["/"] = "ok"
    for mode, listed in (("web", []), ("intranet", []), ("intranet", ["127.0.0.2"]), ("offline", ["127.0.0.1"])):
        with pytest.raises(Refused):
            get(site.url, mode, listed)
    assert site.log == []
    assert get(site.url, "intranet", ["127.0.0.0/30"]).body == b"ok"


def test_redirects_are_checked_at_every_hop(site):
    with Site("127.0.0.2") as unlisted:
        for target, cause in ((unlisted.url, "outside"), ("file:///nothing", "only plain http"), ("/go", "too many")):
            site.pages["/go"] = 302, "", {"Location": target}
            with pytest.raises(Unreadable, match=cause):
                get(f"{site.url}/go")
        assert unlisted.log == []


def test_robots_txt_is_obeyed(site):
    site.pages |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/private/a": "secret", "/open": "ok"}
    assert get(f"{site.url}/open").body == b"ok"
    with pytest.raises(Unreadable, match="robots"):
        get(f"{site.url}/private/a")
    assert "/private/a" not in site.log


def test_oversized_inflating_and_slow_replies_are_cut_off(site, monkeypatch):
    monkeypatch.setattr(fetch, "TIMEOUT", 1.5)
    site.pages["/big"] = 200, itertools.repeat(b"x" * 2**20, 30)
    site.pages["/bomb"] = 200, gzip.compress(b"x" * 2**25), {"Content-Encoding": "gzip"}
    site.pages["/slow"] = 200, (b"x" for _ in range(50) if not site.closing.wait(0.1))
    for path, cause in (("/big", "larger than"), ("/bomb", "larger than"), ("/slow", "within 1.5 seconds")):
        with pytest.raises(Unreadable, match=cause):
            get(site.url + path)


@pytest.mark.parametrize(("listed", "pauses"), [([], 1), (["127.0.0.1"], 0)])
def test_public_sites_get_pauses_and_listed_hosts_do_not(site, monkeypatch, listed, pauses):
    monkeypatch.setattr("nightdesk.sources.reach.is_public", lambda address: True)
    monkeypatch.setattr("nightdesk.sources.reach.PUBLIC_PORTS", [site.http.server_port])
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(fetch, "INTERVAL", 10)
    monkeypatch.setattr(fetch.asyncio, "sleep", sleep)
    site.pages["/"] = "ok"
    fetcher, trail = Fetcher(Reach("web", listed)), Trail(time.monotonic() + 30)
    for _ in range(2):
        trail.wait_for(fetcher.get(site.url, trail))
    assert sum(wait > 0 for wait in waits) == pauses
    assert site.log.count("/robots.txt") == 1
