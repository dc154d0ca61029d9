"""Proxies, credentials, redirects and certificates. Only loopback is ever contacted."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from unittest import mock

import httpx
import pytest

from pipeline.demo.server import Reply, StandIn
from schemas.errors import UsageError
from sources.http.client import HttpClient, parse_url, public_url
from sources.http.errors import RequestError
from sources.http.proxies import proxy_for
from sources.sol_execbench.api import Api
from tests.support.fetching import fetch
from tests.support.operations import first_file


@pytest.fixture
def variables(monkeypatch):
    """Gives a function that sets proxy variables, of which there are none at first."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return lambda **values: [monkeypatch.setenv(name, value) for name, value in values.items()]


@pytest.fixture
def as_remote(monkeypatch):
    """Lets a loopback server stand for one that is reached through a proxy."""
    monkeypatch.setattr("sources.http.proxies.is_loopback", lambda url: False)


@pytest.fixture
def proxy(upstream, variables):
    """A second stand-in, set as the environment's proxy."""
    server = StandIn(upstream)
    with server.serving() as url:
        variables(http_proxy=url.removesuffix("/api"))
        yield server


def get(url, **options):
    with closing(HttpClient(0, 0)) as client:
        return client.get(url, lambda response: response.status_code, **options)


def test_other_hosts_are_reached_through_the_environments_proxy(proxy, dead_url, as_remote):
    assert get(f"{dead_url}/api/kernels") == 200
    assert [request.headers["host"] for request in proxy.requests] == [dead_url.removeprefix("http://")]


def test_loopback_is_never_sent_through_it(cli, stand_in, proxy):
    assert get(cli.env["PIPELINE_BASE_URL"] + "/kernels") == 200
    assert (len(stand_in.requests), proxy.requests) == (1, [])


def test_settings_that_no_request_needs_stop_nothing(cli, stand_in, variables, dead_url, monkeypatch, tmp_path):
    variables(NO_PROXY="fd00::/8,[::1]", ALL_PROXY=dead_url.replace("http", "socks"), HTTPS_PROXY="http://[")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    assert get(cli.env["PIPELINE_BASE_URL"] + "/kernels") == 200


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_exempt"),
    [
        ("localhost,fd00::/8,[::1],<local>,:,é..", "api.example.test", False),
        ("fd00::/8, Example.test", "api.example.test", True),
        (".example.test", "api.example.test", True),
        ("*.example.test", "api.example.test", True),
        ("ample.test", "example.test", False),
        ("example.test:443", "example.test", True),
        ("example.test:8443", "example.test", False),
        ("http://example.test", "example.test", False),
        ("localhost,*", "example.test", True),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.0/30", "192.0.2.7", False),
        ("2001:db8::/32", "[2001:db8::7]", True),
        ("[2001:db8::7]", "[2001:db8::7]", True),
    ],
)
def test_what_no_proxy_exempts(variables, dead_url, no_proxy, host, is_exempt):
    variables(HTTPS_PROXY=dead_url, ALL_PROXY=dead_url.replace("http", "socks"), NO_PROXY=no_proxy)
    assert proxy_for(httpx.URL(f"https://{host}/")) == (None if is_exempt else (dead_url, "HTTPS_PROXY"))


@pytest.mark.parametrize("name", ["ALL_PROXY", "http_proxy"])
@pytest.mark.parametrize("address", ["socks://me:hunter2@{}", "http://me:hunter2@{}x", "http://{}00", "http://"])
def test_an_unusable_proxy_that_matters_is_named(variables, dead_url, as_remote, name, address):
    variables(**{name: address.format(dead_url.removeprefix("http://"))})
    with pytest.raises(UsageError, match=f"the proxy in {name} cannot be used") as raised:
        get(dead_url)
    assert "hunter2" not in str(raised.value)


def test_a_proxy_that_fails_is_named(variables, dead_url, as_remote, serve_bytes):
    variables(HTTP_PROXY=dead_url.removeprefix("http://"))
    with pytest.raises(RequestError, match=r"refused \(through the proxy in HTTP_PROXY\)"):
        get(dead_url)
    variables(HTTP_PROXY=serve_bytes(b"HTTP/1.1 400 Bad Request\r\n\r\n").replace("http", "socks5"))
    with pytest.raises(RequestError, match=r"does not speak SOCKS 5 \(through the proxy in HTTP_PROXY\)"):
        get(dead_url)


@pytest.mark.parametrize("error", [socket.gaierror(socket.EAI_NONAME, "Unknown name"), UnicodeError("label too long")])
def test_a_name_that_cannot_be_looked_up_is_called_so(dead_url, error):
    with mock.patch("socket.getaddrinfo", side_effect=error), pytest.raises(RequestError, match="DNS"):
        get(dead_url)


def test_a_password_in_the_url_is_sent_and_not_archived(cli, stand_in):
    fetch(cli, "ingest", "--kernel", 1, "--base-url", cli.env["PIPELINE_BASE_URL"].replace("//", "//me:hunter2@"))
    assert {r.headers["authorization"] for r in stand_in.requests} == {"Basic " + b64encode(b"me:hunter2").decode()}
    assert b"hunter2" not in first_file(cli, "reads").read_bytes()


def test_the_public_form_of_a_url_has_no_secret(dead_url):
    url = parse_url(dead_url.replace("//", "//me:hunter2@") + "/rows.json?signature=hunter2#hunter2")
    assert public_url(url) == f"{dead_url}/rows.json"


@pytest.mark.parametrize(
    "form", ["ftp://me:hunter2@{}", "http://me:hunter2/@{}", "http://{}00/hunter2", "http://{}?hunter2"]
)
def test_a_bad_base_url_is_not_repeated(dead_url, form):
    with pytest.raises(UsageError, match="URL") as raised:
        Api(form.format(dead_url.removeprefix("http://")), 0, 0, lambda location: None)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "reply", [b"/?hunter2\r\n\r\n", b"HTTP/1.1 302 Found\r\nLocation: http://127.0.0.1:hunter2/\r\n\r\n"]
)
def test_what_a_server_echoes_is_not_repeated(serve_bytes, reply):
    with pytest.raises(RequestError, match=r"illegal status line|Invalid URL") as raised:
        get(serve_bytes(reply))
    assert "hunter2" not in str(raised.value)


def test_the_token_outranks_a_password_in_the_url(cli, stand_in, upstream):
    upstream.tokens["synthetic-token"] = 1
    cli.env["SOL_EXECBENCH_TOKEN"] = "synthetic-token"
    fetch(cli, "ingest", "--kernel", 1, "--base-url", cli.env["PIPELINE_BASE_URL"].replace("//", "//me:hunter2@"))
    assert stand_in.requests[-1].headers["authorization"] == "Bearer synthetic-token"


def test_the_token_does_not_follow_a_redirect_to_another_scheme(monkeypatch):
    sent = []

    def answer(_transport, request):
        sent.append("authorization" in request.headers)
        return httpx.Response(301 if len(sent) == 1 else 200, headers={"location": "https://localhost/"})

    # httpx keeps the token only between the default ports, so no server can stand in here.
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    get("http://localhost/", headers={"Authorization": "Bearer synthetic-token"})
    assert sent == [True, False]


def test_cookies_are_not_sent_back(connect, stand_in):
    stand_in.intercept = lambda request: replace(stand_in.answer(request), headers={"set-cookie": "session=1; Path=/"})
    connect().get("/kernels", "kernels")
    assert ["cookie" in request.headers for request in stand_in.requests] == [False]


def test_the_body_of_a_redirect_is_not_read(cli, stand_in):
    moved = Reply(302, {"location": "/api/kernels/1"}, b"never arrives", cut_at=0)
    stand_in.intercept = lambda request: moved if request.path == "/old" else None
    assert get(cli.env["PIPELINE_BASE_URL"] + "/old") == 200
    assert [request.path for request in stand_in.requests] == ["/old", "/kernels/1"]


def test_missing_certificates_are_named(cli, dead_url, tmp_path):
    cli.env["SSL_CERT_FILE"] = str(tmp_path / "absent.pem")
    assert "SSL_CERT_FILE" in cli("ingest", "--base-url", dead_url.replace("http", "https"), expect=2).err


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
        with monkeypatch.context() as patch:
            for name, path in environment.items():
                patch.setenv(name, str(path))
            return get(f"https://127.0.0.1:{server.server_port}/")

    with server:
        try:
            with pytest.raises(RequestError, match=r"self.signed certificate.*set SSL_CERT_FILE"):
                status()
            assert status(SSL_CERT_FILE=tmp_path / "cert.pem") == 200
            assert status(SSL_CERT_DIR=tmp_path) == 200  # This moves OpenSSL's system store.
        finally:
            server.shutdown()
