"""`notify` against a loopback webhook that fails, hangs and recovers."""

import pytest

from pipeline.notify.message import sanitize
from tests.support.fetching import fetch
from tests.support.operations import WAIT_SECONDS, fill
from tests.support.sharing import files_of
from tests.support.webhook import SECRET, listening


@pytest.fixture
def webhook(cli, stand_in):
    fill(cli, stand_in)
    with listening(cli) as server:
        yield server


@pytest.fixture
def new_record(cli, upstream):
    def submit(user_id):
        upstream.submit(1, user_id, sol_score=0.9 + upstream.last_id / 10_000)
        cli("ingest")

    return submit


def feed(cli, *arguments):
    return cli("feed", "--format", "json", *arguments).rows


@pytest.mark.slow
def test_a_webhook_that_fails_hangs_and_recovers_gets_each_event_once(cli, webhook, new_record):
    cli("notify")
    outages = [
        {500: "HTTP 500", 429: "HTTP 429", 307: "HTTP 307", 400: "HTTP 400"},
        {"hang": "no reply within", "drip": "no reply within", "hang up": "broke off", "echo": "broke off"},
    ]
    for outage, user_id in zip(outages, (31, 32), strict=True):
        new_record(user_id)
        for reply, cause in outage.items():
            webhook.replies = [reply]
            failure = cli("notify", "--timeout", 1 if "within" in cause else WAIT_SECONDS, expect=1)
            assert cause in failure.err and SECRET not in failure.err + failure.out
    webhook.replies = [204]
    assert "Posted" in cli("notify").out
    assert cli("notify").out == "Nothing to post.\n"
    new_record(33)
    assert "Posted" in cli("notify").out
    cli("rebuild")
    cli("notify")

    assert webhook.events == feed(cli)
    first, second = webhook.accepted
    assert (first["cursor"], second["omitted"]) == (second["after"], 0)
    assert "2 records" in first["text"] and "synthetic-32 took the record" in first["text"]
    assert not [path for path in cli.data_dir.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


@pytest.mark.slow
def test_a_lost_acknowledgement_or_a_kill_repeats_events_and_loses_none(cli, webhook, new_record):
    cli("notify")
    new_record(31)
    webhook.replies = ["hang", "lose the acknowledgement"]
    with cli.spawn("notify") as hanging:
        assert webhook.reached.wait(WAIT_SECONDS)
        assert "another `notify`" in cli("notify", expect=75).err
        hanging.kill()
    cli("notify", expect=1)
    cli("notify")
    assert webhook.events == 2 * feed(cli) != []


@pytest.mark.slow
def test_the_timeout_ends_the_process_while_a_service_drips_its_reply(cli, webhook, new_record):
    cli.env["PIPELINE_WEBHOOK_URL"] = webhook.url.replace("http://", "json://")
    cli("notify")
    new_record(31)
    webhook.replies = ["drip"]
    with cli.spawn("notify", "--timeout", 0.5) as process:
        try:
            assert "no reply within 0.5 s" in process.communicate(timeout=WAIT_SECONDS)[1]
        finally:
            process.kill()
    assert process.returncode == 1


def test_each_url_and_filter_starts_from_its_own_first_call(cli, webhook, new_record, upstream):
    new_record(31)
    start = feed(cli)[-1]["cursor"]
    assert "first call" in cli("notify").out
    assert "first call" in cli("notify", "--user", "synthetic-03").out
    upstream.rename(3, "synthetic-renamed")
    fetch(cli, "ingest", "--full")
    new_record(32)

    cli("notify", "--user", "synthetic-renamed")
    cli("notify")
    theirs, everyones = (message["events"] for message in webhook.accepted)
    assert theirs == feed(cli, "--after", start, "--user", 3) != everyones == feed(cli, "--after", start)
    for flags in (["--top", 3], ["--kind", "record"], ["--kernel", 1]):
        assert "first call" in cli("notify", *flags).out
    assert cli("notify", "--kernel", "001").out == "Nothing to post.\n"
    cli.env["PIPELINE_WEBHOOK_URL"] += "-other"
    assert "first call" in cli("notify").out


def test_a_dry_run_prints_the_message_and_changes_nothing(cli, webhook, new_record):
    assert cli("notify", "--dry-run").out == ""
    assert "first call" in cli("notify").out
    new_record(31)
    before = files_of(cli.data_dir)
    message = cli("notify", "--dry-run").rows
    assert (files_of(cli.data_dir), webhook.accepted) == (before, [])
    cli("notify")
    assert webhook.accepted == [message]


def test_a_large_backlog_is_summarised_and_a_refusal_of_its_size_holds_up_nothing(cli, webhook, upstream, monkeypatch):
    monkeypatch.setattr("pipeline.notify.run.MOST_EVENTS", 150)
    cli("notify")
    for user_id in range(100, 160):
        upstream.rename(user_id, f"synthetic-{user_id}-" + "&" * 200)
        upstream.submit(1, user_id, speedup=user_id / 50)
    cli("ingest")
    upstream.submit(4, 159, speedup=500)
    cli("ingest")
    rows, message = feed(cli), cli("notify", "--dry-run").rows
    assert (message["events"], message["omitted"]) == (rows[-150:], len(rows) - 150)
    assert len(message["text"]) <= 2000 and message["text"].endswith("`pipeline feed --after 0` lists it all.")
    assert "took the record" in message["text"]

    webhook.replies = [413]
    assert "without the rows" in cli("notify").err
    assert webhook.accepted == [message | {"events": [], "omitted": len(rows)}]


def test_a_name_is_harmless_in_the_text_and_exact_in_the_events(cli, webhook, new_record, upstream):
    cli("notify")
    upstream.rename(31, name := "<!channel> @all")
    new_record(31)
    cli("notify")
    [message] = webhook.accepted
    assert "&lt;!channel&gt; @\u200ball took the record" in message["text"]
    assert message["events"][0]["username"] == name


@pytest.mark.parametrize(
    ("name", "active"),
    [
        ("<@U123>", "@U"),
        ("&commat;", "&c"),
        ("@here", "@here"),
        ("#general", "#general"),
        ("~town-square", "~"),
        ("[click](https://example.com)", "]("),
        ("https://example.com", "://"),
        ("www.example.com", ".com"),
        ("one\n# two", "\n"),
        ("`*bold*`", "*"),
    ],
)
def test_nothing_in_a_name_mentions_links_or_formats(name, active):
    assert active in name and active not in sanitize(name)


@pytest.mark.parametrize("url", ["", f"hooks/{SECRET}", f"ftp://127.0.0.1/{SECRET}", f"http://127.0.0.1:{SECRET}/"])
def test_a_bad_url_is_wrong_usage_and_is_not_repeated(cli, url):
    cli.env["PIPELINE_WEBHOOK_URL"] = url
    error = cli("notify", expect=2).err
    assert "PIPELINE_WEBHOOK_URL" in error and SECRET not in error


def test_a_damaged_cursor_is_named(cli, webhook):
    cli("notify")
    [path] = (cli.data_dir / "archive/webhooks").iterdir()
    path.write_text("?")
    assert f"{path} is damaged" in cli("notify", expect=1).err
