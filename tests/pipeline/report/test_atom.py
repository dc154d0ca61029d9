"""The report's Atom file."""

from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from pipeline.report import atom
from pipeline.text.escaping import printable
from tests.support.operations import fill


def read_feed(site):
    root = ElementTree.parse(site / "feed.xml").getroot()
    assert root.tag == "{http://www.w3.org/2005/Atom}feed"
    for node in (root, *root.findall("{*}entry")):
        assert all(node.findtext(f"{{*}}{required}") for required in ("id", "title", "updated"))
        assert (site / urlsplit(node.find("{*}link").get("href")).path).is_file()
    return root


def of_entries(root, tag):
    return [node.text for node in root.findall(f"{{*}}entry/{{*}}{tag}")]


def test_it_has_the_news_newest_first(story, story_site):
    root = read_feed(story_site)
    details = story.cli.query("select detail from feed where kind <> 'rank_changed' order by cursor desc")
    kinds = [node.get("term") for node in root.findall("{*}entry/{*}category")]
    titles = [title for title, kind in zip(of_entries(root, "title"), kinds, strict=True) if kind != "rank_changed"]
    assert len(titles) == len(details) > 3
    assert all(title.startswith(printable(detail)) for title, (detail,) in zip(titles, details, strict=True))
    link = root.find("{*}entry/{*}category[@term='disqualification']/../{*}link")
    assert link.get("href") == f"result.html?id={story.ids.cheat}#B200_v1.1"


@pytest.mark.slow
def test_a_move_is_one_entry_and_only_the_top_10_is_news(cli, upstream, stand_in, tmp_path):
    upstream.rows[1].clear()
    for user_id in range(101, 131):
        upstream.submit(1, user_id, speedup=2, sol_score=round(1 - user_id / 400, 6))
    cli("ingest")
    upstream.submit(1, 201, speedup=2, sol_score=0.9)
    cli("ingest")
    for user_id, score in ((202, 0.7260), (203, 0.7010), (102, 0.746)):  # Ranks 11 and 22; still 3.
        upstream.submit(1, user_id, speedup=2, sol_score=score)
    cli("ingest")
    upstream.submit(1, 130, speedup=2, sol_score=0.7410)
    cli("ingest")
    cli("report", "--out", tmp_path / "site", "--include-private")
    assert cli.value("select count(*) from feed where kind = 'personal_best'") == 1
    name = upstream.kernels[1]["name"]
    assert [title for title in of_entries(read_feed(tmp_path / "site"), "title") if name in title] == [
        f"synthetic-130 rose from rank 33 to 5 on {name} (B200, v1.1). 28 others fell behind.",
        f"synthetic-201 took the record on {name} (B200, v1.1) with 0.9000. 30 others fell behind.",
    ]


@pytest.mark.slow
def test_a_first_ingest_is_no_news(demo_site):
    assert of_entries(read_feed(demo_site), "id") == []


@pytest.mark.slow
def test_ids_last_and_a_cut_is_mentioned(cli, upstream, stand_in, tmp_path, monkeypatch):
    def feed_after_renaming(*user_ids):
        for user_id in user_ids:
            upstream.rename(user_id, f"<b>&\uffff\x07{user_id}")
        cli("ingest", "--full")
        cli("report", "--out", tmp_path / "site")
        return read_feed(tmp_path / "site")

    monkeypatch.setattr(atom, "MOST_ENTRIES", 2)
    fill(cli, stand_in)
    earlier, later = feed_after_renaming(1, 2), feed_after_renaming(3)
    assert earlier.findtext("{*}id") == later.findtext("{*}id")
    new, kept = of_entries(later, "id")
    assert kept == of_entries(earlier, "id")[0] and new not in of_entries(earlier, "id")
    assert of_entries(later, "title")[0] == "synthetic-03 is now called <b>&\ufffd\\x073."
    assert later.findtext("{*}subtitle").startswith("The newest 2 pieces of news")


@pytest.mark.parametrize("url", ["", "example.org", "ftp://example.org", "https://a:secret@example.org", "http://a/?b"])
def test_a_site_url_must_be_a_plain_web_address(cli, tmp_path, url):
    error = cli("report", "--out", tmp_path / "site", "--site-url", url, expect=2).err
    assert "--site-url takes" in error and "secret" not in error
