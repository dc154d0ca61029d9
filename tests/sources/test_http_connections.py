from base64 import b64encode

import pytest

from pipeline.demo.server import StandIn


@pytest.fixture
def proxy(upstream, cli):
    """A second stand-in, set as the environment's proxy. It answers for any host."""
    server = StandIn(upstream)
    with server.serving() as url:
        cli.env |= {"http_proxy": url.removesuffix("/api"), "no_proxy": ""}
        yield server


def test_other_hosts_are_reached_through_the_environments_proxy(cli, proxy):
    cli("ingest", "--base-url", "http://leaderboard.invalid/api")
    assert {request.headers["host"] for request in proxy.requests} == {"leaderboard.invalid"}


def test_loopback_is_never_sent_through_it(cli, stand_in, proxy):
    cli("ingest")
    assert stand_in.requests
    assert not proxy.requests


def test_a_password_in_the_url_is_sent_and_not_archived(cli, stand_in):
    cli("ingest", "--base-url", cli.env["PIPELINE_BASE_URL"].replace("//", "//me:hunter2@"))
    assert {r.headers["authorization"] for r in stand_in.requests} == {"Basic " + b64encode(b"me:hunter2").decode()}
    assert b"hunter2" not in (cli.data_dir / "archive" / "reads.jsonl").read_bytes()


def test_missing_certificates_are_named(cli, stand_in, tmp_path):
    cli.env["SSL_CERT_FILE"] = str(tmp_path / "absent.pem")
    ingest = cli.spawn("ingest", "--base-url", cli.env["PIPELINE_BASE_URL"].replace("http", "https"))
    assert "SSL_CERT_FILE" in ingest.communicate()[1]
    assert ingest.returncode == 2
