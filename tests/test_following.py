import os
import shutil

import pytest
from conftest import cli, until
from servers import page


@pytest.fixture
def share(tmp_path):
    (tmp_path / "share" / "depot").mkdir(parents=True)
    (tmp_path / "share" / "depot" / "gate.txt").write_text("The depot gate code is 4417.")
    (tmp_path / "share" / "pay.md").write_text("Salaries are transferred on the 25th.")
    return tmp_path / "share"


def follow(api, location, **more):
    """Returns a function that syncs again, and gives the counts that are not zero."""
    first = api.post("/v1/collections/docs/follows?wait=60", json={"location": str(location), **more}).json()

    def sync():
        report = api.post(f"/v1/follows/{first['id']}/sync?wait=60").json()["report"]
        return {name: count for name, count in report.items() if count}

    sync.id, sync.first = first["id"], first["report"]
    return sync


def listed(api):
    return {d["name"]: d for d in api.get("/v1/collections/docs/documents").json()["items"]}


def test_a_followed_folder_brings_its_additions_edits_renames_and_deletions(api, share, tmp_path):
    api.add({"pay.md": "An upload of the same name."})
    (tmp_path / "outside.txt").write_text("Not shared.")
    (share / "link.txt").symlink_to(tmp_path / "outside.txt")
    sync = follow(api, share)
    assert set(listed(api)) == {"depot/gate.txt", "pay.md", "share/pay.md"}
    (share / "link.txt").unlink()
    assert sync() == {"unchanged": 2}

    gate, before = share / "depot" / "gate.txt", listed(api)
    stamp = gate.stat()
    gate.write_text("The depot gate code is 9020.")
    os.utime(gate, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    (share / "pay.md").rename(share / "wages.md")
    (share / "bad.json").write_text("{")
    assert sync() == {"changed": 1, "renamed": 1, "added": 1, "failed": 1}
    assert listed(api)["wages.md"]["id"] == before["share/pay.md"]["id"]
    assert api.sources("salaries", k=1) == ["wages.md"]
    assert api.run("What is the depot gate code?")["answer"] == "9020"

    shutil.rmtree(share / "depot")
    assert sync() == {"deleted": 1, "unchanged": 1, "failed": 1}
    api.delete(f"/v1/follows/{sync.id}?documents=true")
    assert set(listed(api)) == {"pay.md"}


def test_an_unmounted_share_is_not_a_deletion(api, share):
    sync = follow(api, share)
    share.rename(away := share.with_name("away"))
    assert "kept" in sync()["problem"]
    share.mkdir()
    assert "empty" in sync()["problem"] and len(listed(api)) == 2
    away.replace(share)
    assert sync() == {"unchanged": 2}


def test_a_folder_is_read_again_by_the_clock_and_after_a_restart(start, share):
    follow(start(), share, interval=1)
    api = start()
    (share / "new.txt").write_text("Visitors park behind the shed.")
    until(lambda: "new.txt" in listed(api))
    assert api.post("/v1/collections/docs/follows", json={"location": "relative"}).status_code == 422


def test_a_site_is_followed_to_its_depth_and_an_outage_deletes_nothing(start, site):
    site.pages["/wiki/"] = page("Wiki", '<p>See <a href="a">this</a> and <a href="/elsewhere">that</a>.</p>')
    site.pages["/wiki/a"] = page("Gate", '<p>The gate code is 4417. <a href="b">More</a></p>')
    site.pages["/wiki/b"] = site.pages["/elsewhere"] = page("Far", "<p>Too far.</p>")
    api = start(reach="intranet", allow_hosts="127.0.0.1")
    sync = follow(api, f"{site.url}/wiki/", depth=1)
    assert set(listed(api)) == {f"{site.url}/wiki/", f"{site.url}/wiki/a"}
    assert api.run("What is the gate code?")["answer"] == "4417"
    first, site.pages["/wiki/"] = site.pages["/wiki/"], (503, "Down")
    assert "503" in sync()["problem"] and len(listed(api)) == 2
    site.pages["/wiki/"] = first
    del site.pages["/wiki/a"]
    assert sync()["deleted"] == 1 and api.sources("gate code 4417") == [f"{site.url}/wiki/"]


@pytest.mark.usefixtures("encoders")
def test_the_command_line_follows_and_shows_failures(share):
    (share / "bad.json").write_text("{")
    assert "3 added, 1 failed" in cli("follow", share).stderr
    assert "Could not read bad.json" in cli("library").stdout
