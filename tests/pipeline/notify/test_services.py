"""The message's text, and its way through Apprise to stand-ins for each chat and for a mail server, on loopback."""

import json
import socketserver
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from requests.adapters import HTTPAdapter

from pipeline.notify.failures import DeliveryError, without_url
from pipeline.notify.message import Health, Message, fits_any_chat, message_text, payload
from pipeline.notify.receiver import receiver_at
from pipeline.notify.webhook import Webhook
from pipeline.queries.connection import Rows
from pipeline.queries.feed import Feed
from pipeline.text.name_matching import User
from schemas.errors import UsageError

SECRET = "SyntheticSecret1"
HOSTILE = "<users/all> <at>x</at> @everyone"
TEAMS = f"/workflows/abc123/triggers/manual/paths/invoke?api-version=1&sig={SECRET}"
# Each chat's address as its own settings page gives it, and where its documented payload has the text.
CHATS = {
    "discord": (f"https://discord.com/api/webhooks/1234567890/{SECRET}", lambda sent: sent["content"]),
    "feishu": (f"https://open.feishu.cn/open-apis/bot/v2/hook/{SECRET}", lambda sent: sent["content"]["text"]),
    "lark": (f"https://open.larksuite.com/open-apis/bot/v2/hook/{SECRET}", lambda sent: sent["content"]["text"]),
    "wecom": (f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={SECRET}", lambda sent: sent["text"]["content"]),
    "dingtalk": (f"https://oapi.dingtalk.com/robot/send?access_token={SECRET}", lambda sent: sent["text"]["content"]),
    "google": (f"https://chat.googleapis.com/v1/spaces/AAA/messages?key=k&token={SECRET}", lambda sent: sent["text"]),
    "teams": (
        f"https://synthetic.westus.logic.azure.com:443{TEAMS}",
        lambda sent: "\n".join(block["text"] for block in sent["attachments"][0]["content"]["body"]),
    ),
}


def event(cursor, kind, user, previous_rank, rank, by=None, definition="001_synthetic_norm"):
    row = dict.fromkeys(["collection", "gpu", "stack_version", "previous_username", "job_id"])
    return row | {
        "cursor": cursor,
        "kind": kind,
        "definition": definition,
        "user_id": user,
        "username": user,
        "previous_rank": previous_rank,
        "rank": rank,
        "caused_by_user_id": by or user,
        "caused_by_username": by or user,
        "is_complete": True,
        "detail": f"{user} has rank {rank} on {definition}.",
    }


def news(*rows, users=()):
    kinds = [row["kind"] for row in rows]
    followed = [User(name, name) for name in users]
    return Message(Feed(Rows(rows[0], rows), 0, followed, {kind: kinds.count(kind) for kind in kinds}), len(rows))


NEWS = news(event(1, "record", HOSTILE, 2, 1), event(2, "record", "a & [b](example.com)", 2, 1, definition="002_x"))
CROWDED = news(*(event(n, "record", f"{n}" + "&_.😀" * 50, 2, 1, definition="_." * 150) for n in range(1, 30)))


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.paths.append(self.path)
        if self.server.status is None:
            self.server.released.wait()
            return
        self.send_response_only(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.body | {"path": self.path}).encode())


@pytest.fixture
def chat(monkeypatch):
    """Every request of Apprise goes to this server, whichever host it names."""
    send = HTTPAdapter.send

    def send_to_loopback(adapter, request, **options):
        server.hosts.append(urlsplit(request.url).hostname)
        request.url = f"http://127.0.0.1:{server.server_port}{request.path_url}"
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", send_to_loopback)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Chat)) as server:
        server.status, server.posts, server.hosts, server.released = 200, [], [], threading.Event()
        server.paths, server.body = [], {"message": "The channel is gone", "errcode": 0, "code": 0}
        yield server
        server.released.set()


def receiver_of(name):
    return through_apprise(CHATS[name][0])


def through_apprise(url):
    """Checked before anything is sent: only Apprise's requests are turned to loopback."""
    receiver = receiver_at(url)
    assert not isinstance(receiver, Webhook)
    return receiver


@pytest.mark.parametrize("name", CHATS)
def test_a_chat_gets_one_message_in_its_own_form_that_mentions_nobody(chat, name):
    url, text_of = CHATS[name]
    for each in (NEWS, CROWDED):
        receiver_of(name).deliver(each, 10)
    assert chat.hosts == [urlsplit(url).hostname] * 2
    assert all(SECRET in path for path in chat.paths)
    short, long = map(text_of, chat.posts)
    assert "2 records" in short and "has rank 1 on 001_synthetic_norm." in short and "There is more" in long
    assert not any(active in short for active in ("<", "@everyone", "](", "example.com"))
    assert len(long) <= 2000 and (name != "wecom" or len(long.encode()) <= 2048)


@pytest.mark.parametrize("thread", [{}, {"thread_id": "42"}])
@pytest.mark.parametrize(
    "start", ["ptb.discord.com/api", "canary.discordapp.com/api", "discord.com/api/v10", "Discord.com:443/api"]
)
def test_each_form_of_discords_address_reaches_its_channel_or_thread(chat, start, thread):
    query = "?wait=true&thread_id=42" if thread else ""
    through_apprise(f"https://{start}/webhooks/123/{SECRET}{query}").deliver(NEWS, 10)
    [sent], [target] = chat.posts, map(urlsplit, chat.paths)
    assert (target.path, dict(parse_qsl(target.query))) == (f"/api/webhooks/123/{SECRET}", thread)
    assert "2 records" in sent["content"]


def test_an_address_without_its_token_is_wrong_usage():
    with pytest.raises(UsageError):
        receiver_at("https://qyapi.weixin.qq.com/cgi-bin/webhook/send")


@pytest.mark.parametrize(
    ("name", "code", "reason"),
    [
        ("feishu", "code", "msg"),
        ("lark", "code", "msg"),
        ("wecom", "errcode", "errmsg"),
        ("dingtalk", "errcode", "errmsg"),
    ],
)
def test_a_refusal_inside_a_200_is_a_failure(chat, name, code, reason):
    chat.body = {code: 310000, reason: "No such bot"}
    with pytest.raises(DeliveryError, match="No such bot") as refusal:
        receiver_of(name).deliver(NEWS, 10)
    assert SECRET not in str(refusal.value)


ALARM = Health("stale: the last ingest or backfill that succeeded ended 5 h ago", has_changed=True)


@pytest.mark.parametrize("message", [NEWS, CROWDED, CROWDED._replace(health=ALARM), Message(health=ALARM)])
@pytest.mark.parametrize(
    ("url", "field", "limit"),
    [
        ("mastodon://token@example.invalid?visibility=public", "status", 500),
        ("misskey://token@example.invalid", "text", 512),
        ("freemobile://user@password", "msg", 160),
        ("tgram://123:token/456", "text", 4096),
        ("kumulos://8b799edf-6f98-4d3a-9be7-2862fb4e5752/aNKzZ9kqQCsVOQzB6T1nxkqZ9kqQCsVOQzB6", "content", 240),
    ],
)
def test_the_text_fits_the_services_own_limit(chat, url, field, limit, message):
    chat.body = {"ok": True}
    through_apprise(url).deliver(message, 10)
    [words] = (sent[field] for sent in chat.posts)
    words = "\n".join(words.values()) if isinstance(words, dict) else words
    assert len(words.encode()) <= limit
    assert ("ended 5 h ago" if message.health else "records") in words


@pytest.mark.parametrize(
    ("limit", "lines"),
    [
        (
            113,
            [
                "New on the leaderboard: 2 records.",
                "• a has rank 1 on 001_synthetic_norm.",
                "• b has rank 1 on 001_synthetic_norm.",
            ],
        ),
        (105, ["New on the leaderboard: 2 records.", "There is more: `pipeline feed --after 0` lists it all."]),
        (60, ["New on the leaderboard: 2 records."]),
        (11, ["New on the…"]),
    ],
)
def test_a_short_text_loses_whole_lines_before_it_is_cut(limit, lines):
    message = news(event(1, "record", "a", 2, 1), event(2, "record", "b", 2, 1))
    assert message_text(message, lambda words: len(words) <= limit).splitlines() == lines


@pytest.mark.parametrize("status", [400, 302])
@pytest.mark.parametrize("name", [*CHATS, "plain"])
def test_a_refusal_quotes_the_reason_without_the_url(chat, name, status):
    chat.status = status
    plain = f"http://127.0.0.1:{chat.server_port}/hooks/{SECRET}"
    with pytest.raises(DeliveryError, match=f"{status}.*The channel is gone") as refusal:
        (receiver_at(plain) if name == "plain" else receiver_of(name)).deliver(NEWS, 10)
    assert SECRET not in str(refusal.value) and len(chat.posts) == 1


def test_a_chat_that_does_not_answer_is_a_failure(chat):
    chat.status = None
    with pytest.raises(DeliveryError, match=r"no reply within|timed out"):
        receiver_of("discord").deliver(NEWS, 0.2)


class MailServer(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.mails.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            is_refused = line.upper().startswith(b"RCPT") and b"nobody" in line
            self.wfile.write(b"550 No such mailbox\r\n" if is_refused else b"250 ok\r\n")


def test_mail_has_the_counts_as_its_subject_and_a_refusal_its_reason():
    with serving(socketserver.TCPServer(("127.0.0.1", 0), MailServer)) as server:
        server.mails = []
        url = f"mailto://127.0.0.1:{server.server_address[1]}?from=record@example.org&to="
        receiver_at(url + "team@example.org").deliver(NEWS, 10)
        with pytest.raises(DeliveryError, match="No such mailbox"):
            receiver_at(url + "nobody@example.org").deliver(NEWS, 10)
    [mail] = (message_from_bytes(each, policy=policy.default) for each in server.mails)
    assert mail["Subject"] == "New on the leaderboard: 2 records."
    assert mail.get_body().get_content().splitlines() == message_text(NEWS, fits_any_chat).splitlines()[1:]


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.slack.com/services/T0/B0/x",
        "https://chat.example.org/hooks/x",
        "https://discord.com/api/webhooks/1/x/slack",
        "https://discord.com.example.org/api/webhooks/1/x",
    ],
)
def test_other_addresses_keep_the_json(url):
    assert json.loads(receiver_at(url).preview(NEWS))["events"] == NEWS.news.rows


def test_no_piece_of_the_url_is_quoted():
    url = "https://me:pw%21@chat.example.org/in?token=a%2Bbcdefgh"
    said = "No: pw! at chat.example.org, POST /in with a+bcdefgh\n\x1b is over"
    assert without_url(said, url) == "No: [hidden] at [hidden] POST [hidden] with [hidden] \\x1b is over"


def test_the_text_of_the_json_is_short_however_much_is_escaped():
    assert 1000 < len(json.loads(payload(CROWDED))["text"]) <= 2000


def test_those_who_fell_behind_share_the_line_of_its_cause_unless_they_are_followed():
    fallen = [event(n, "rank_changed", f"user{n}", n - 2, n - 1, by="me") for n in range(3, 13)]
    rows = [event(1, "record", "me", 11, 1), event(2, "rank_changed", "me", 11, 1), *fallen]
    assert message_text(news(*rows, users=["me", "user5"]), fits_any_chat).splitlines()[1:] == [
        "• me has rank 1 on 001_synthetic_norm. 9 others fell behind.",
        "• user5 has rank 4 on 001_synthetic_norm.",
    ]
    assert len(message_text(news(*fallen), fits_any_chat).splitlines()) == 11
