import shutil
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import pytest

from pipeline.demo.server import Reply, StandIn
from sources.http.client import HttpClient
from sources.http.errors import RequestError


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


def test_the_token_outranks_a_password_in_the_url(cli, stand_in, upstream):
    upstream.tokens["synthetic-token"] = 1
    cli.env["SOL_EXECBENCH_TOKEN"] = "synthetic-token"
    cli("ingest", "--base-url", cli.env["PIPELINE_BASE_URL"].replace("//", "//me:hunter2@"))
    assert stand_in.requests[-1].headers["authorization"] == "Bearer synthetic-token"


def test_the_token_does_not_follow_a_redirect_to_another_scheme(monkeypatch):
    sent = []

    def answer(_transport, request):
        sent.append("authorization" in request.headers)
        return httpx.Response(301 if len(sent) == 1 else 200, headers={"location": "https://localhost/"})

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    with closing(HttpClient(0, 0)) as client:
        client.get("http://localhost/", lambda *_: None, {"Authorization": "Bearer synthetic-token"})
    assert sent == [True, False]


def test_cookies_are_not_sent_back(cli, stand_in):
    stand_in.intercept = lambda request: replace(stand_in.answer(request), headers={"set-cookie": "session=1; Path=/"})
    cli("ingest")
    assert not any("cookie" in request.headers for request in stand_in.requests)


def test_the_body_of_a_redirect_is_not_read(cli, stand_in):
    moved = Reply(302, {"location": "/api/kernels/1"}, b"never arrives", cut_at=0)
    stand_in.intercept = lambda request: moved if request.path == "/old" else None
    cli("load", cli.env["PIPELINE_BASE_URL"] + "/old")
    assert [request.path for request in stand_in.requests] == ["/old", "/kernels/1"]


def test_missing_certificates_are_named(cli, stand_in, tmp_path):
    cli.env["SSL_CERT_FILE"] = str(tmp_path / "absent.pem")
    ingest = cli.spawn("ingest", "--base-url", cli.env["PIPELINE_BASE_URL"].replace("http", "https"))
    assert "SSL_CERT_FILE" in ingest.communicate()[1]
    assert ingest.returncode == 2


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_certificate_is_trusted_through_the_systems_store_or_ssl_cert_file(tmp_path, monkeypatch):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert.pem -subj /CN=synthetic"
    for command in (f"{make} -addext subjectAltName=IP:127.0.0.1", "rehash ."):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def status(**environment):
        with monkeypatch.context() as patch, closing(HttpClient(0, 0)) as client:
            for name, path in environment.items():
                patch.setenv(name, str(path))
            return client.get(f"https://127.0.0.1:{server.server_port}/", lambda response, _: response.status_code)

    with server:
        try:
            with pytest.raises(RequestError, match=r"self.signed certificate.*set SSL_CERT_FILE"):
                status()
            assert status(SSL_CERT_FILE=tmp_path / "cert.pem") == 200
            assert status(SSL_CERT_DIR=tmp_path) == 200  # This moves OpenSSL's system store.
        finally:
            server.shutdown()
