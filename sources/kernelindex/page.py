"""The adapter for a run's web page on KernelIndex, saved as text, HTML or MHTML.

The page has a header with rounded figures, then the manifests (exact JSON descriptions of the run), then a footer.
"""

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from schemas.errors import BadDocumentError, LimitError
from schemas.kernelindex import PageStatements
from schemas.records import Json, Record, Skipped
from sources.files.document import Document
from sources.files.encoding import decode
from sources.files.json_values import json_item
from sources.json_text import parse_json
from sources.kernelindex import SOURCE
from sources.kernelindex.manifests import BadRunError, dig, read_fields
from sources.kernelindex.runs import check_run, check_submission_id, rejected, republished, why_skipped

# The patterns allow any spacing after a label: copied text has none, and some HTML has a line break.
_TITLE = re.compile(r"^[^\S\n]*Run ([0-9a-f-]{8,36}) \S{1,3} KernelIndex[^\S\n]*$", re.MULTILINE)
_LANDMARK = re.compile(
    r"^[^\S\n]*(Primary measurement|Canonical manifest|(?:Show|Hide) manifest)[^\S\n]*$", re.MULTILINE | re.IGNORECASE
)
_MANIFEST = re.compile(r'\{\s*"(?:run|protocol|environment)"\s*:')
_RANK = re.compile(r"Rank\s*(\d{1,9})\s*in its comparison group")
_PROJECT = re.compile(r"^[^\S\n]*project(?::\s|\s)*(.+)", re.MULTILINE)
_COMPARISON_KEY = re.compile(r"comparison key[\s:]*(sha256:[0-9a-f]*)")
_DIGEST = re.compile(r"sha256:[0-9a-f]*")
_SUBMISSION = re.compile(r"(?:^[^\S\n]*revision[\s:]*submission-|external id[\s:]*submission/)(\d+)", re.MULTILINE)
_PUBLISHED = re.compile(r"Published\s*(\d{4}-\d\d-\d\d)")
_RETRACTED = re.compile(r"^[^\S\n]*Retracted (\d{4}-\d\d-\d\d):?[^\S\n]*(.*)", re.MULTILINE)
_UNRANKED_AS_RETRACTED = re.compile(r"^[^\S\n]*Not eligible to rank:.*\bRETRACTED\b", re.MULTILINE)
_SHORT_ID = re.compile(r"\S run ([0-9a-f]{8}-[0-9a-f-]{4,27})")
_JSON_LINK = re.compile(r"/api/v1/runs/([0-9a-f-]{36})")
_MHTML = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,30}?Content-Type: multipart/related", re.IGNORECASE)
_TITLE_OR_NO_BREAK_SPACE = re.compile(r'("title": ".*)|\xa0')
_BLOCKS = "title, h1, h2, h3, h4, h5, h6, p, div, section, header, footer, summary, li, dt, dd, tr, pre, br"


class RunPage:
    name = "kernelindex-page"
    source = SOURCE
    authority = 1

    def recognises(self, document: Document) -> bool:
        text = document.head
        if _is_markup(text):
            with suppress(BadDocumentError):
                text = document.text()  # Inline styles and scripts can push the content far down.
                text = _html_of(text)
            text = _visible_text(text) if "kernelindex" in text.lower() else ""
        text = _plain_spaces(text)
        return bool(_TITLE.search(text)) or len(set(_LANDMARK.findall(text))) > 1

    def parse(self, document: Document) -> Iterator[Record]:
        text = document.text()
        is_html = _is_markup(document.head)
        text = _plain_spaces(_visible_text(_html_of(text)) if is_html else text)
        line = 1
        for page in _pages(text):
            try:
                yield _read_page(page, line)
            except BadDocumentError as error:
                if not is_html:
                    raise
                # Drop the line number, which counts lines of the extracted text and not of the HTML file.
                cause = re.sub(r"^line \d+: ", "", str(error))
                raise (LimitError if isinstance(error, LimitError) else BadDocumentError)(cause) from error
            line += page.count("\n")


def _is_markup(head: str) -> bool:
    return head.startswith("<") or bool(_MHTML.match(head))


def _html_of(markup: str) -> str:
    """MHTML is a mail message whose first HTML part is the page."""
    if not _MHTML.match(markup.lstrip()):
        return markup
    for part in email.message_from_bytes(markup.lstrip().encode()).walk():
        if part.get_content_type() == "text/html" and isinstance(html := part.get_payload(decode=True), bytes):
            return decode(html)
    return ""


def _visible_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    # A truncated file may end in half an entity, such as `&qu`. Drop it, so that the error says "truncated".
    tree = LexborHTMLParser(re.sub(r"&#?\w{0,8}\Z", "", html))
    tree.strip_tags(["script", "style", "template", "svg"])
    for link in tree.css('a[href*="/api/v1/runs/"]'):  # Only this link has the whole run id.
        link.insert_after(f" {link.attributes['href']} ")
    for block in tree.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return tree.root.text() if tree.root else ""


def _plain_spaces(text: str) -> str:
    """Turn a browser's no-break spaces into spaces, except in a manifest's title, where a user's name may have them."""
    return _TITLE_OR_NO_BREAK_SPACE.sub(lambda found: found[1] or " ", text)


def _pages(text: str) -> list[str]:
    """Split a file that holds several pages, at the page titles that stand between two manifests.

    Depending on how the pages were copied, each title is the first line of its page or the last.
    """
    titles = list(_TITLE.finditer(text))
    starts = [0, *(title.end() for title in titles)]
    after_manifests = [t for start, t in zip(starts, titles, strict=False) if _MANIFEST.search(text, start, t.start())]
    if titles and after_manifests == titles and not _LANDMARK.search(text, titles[-1].end()):
        cuts = [title.end() for title in titles[:-1]]
    else:
        cuts = [title.start() for title in after_manifests]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _read_page(page: str, first_line: int) -> Record:
    found = _MANIFEST.search(page, max(page.find("Canonical manifest"), 0))
    if not found:
        raise BadDocumentError('the run page is truncated, or was copied without opening "Show manifest"')
    header = page[: found.start()]
    item = json_item(page, found.start(), first_line + header.count("\n"))
    footer = page[item.end :]
    if _MANIFEST.search(footer):
        raise BadDocumentError(f"line {item.line}: a second manifest follows this one; save each page on its own")
    manifests = item.value
    if what := why_skipped(manifests):
        return Skipped(what, 1)
    statements = _statements(header, footer, str(dig(manifests, "run", "metadata", "title")))
    try:
        if statements["runDigest"] is None:
            raise BadRunError("the page has lost its run digest, so its manifest cannot be checked")
        stated = read_fields(PageStatements, statements, "the page's header")
        run = check_run(manifests, stated)
        for named_id in _SUBMISSION.findall(header):
            check_submission_id(run.fields, named_id, "the page's header")
        return republished(run, manifests, stated, (_first(_PROJECT, header) or "").strip())
    except BadRunError as error:
        return rejected("run page", error, statements | {"manifest": manifests})


def _statements(header: str, footer: str, run_title: str) -> Json:
    # Drop lines that are just the user's name, so that a name like "Retracted 2026-01-01" is not taken for a statement.
    header = "\n".join(line for line in header.split("\n") if not run_title.startswith(f"{line.strip()} · "))
    key = _COMPARISON_KEY.search(header)
    # The run's digest has no label. It is the first digest after the comparison key.
    run_digest = _DIGEST.search(header, key.end() if key else 0)
    return {
        "id": _first(_JSON_LINK, footer) or _first(_SHORT_ID, header) or _first(_TITLE, f"{header}\n{footer}"),
        "rank": _first(_RANK, header),
        "comparisonKey": key[1] if key else None,
        "runDigest": run_digest[0] if run_digest else None,
        "publishedAt": _first(_PUBLISHED, footer),
        **_retraction(header),
    }


def _retraction(header: str) -> Json:
    if found := _RETRACTED.search(header):
        reason = found[2].strip() or None
        if reason and reason.startswith("{"):
            with suppress(ValueError, LimitError):
                reason = parse_json(reason.encode())  # KernelIndex's API and export give this reason as an object too.
        return {"retractedAt": found[1], "retractionReason": reason}
    # A copy of only the page's main part lacks the "Retracted DATE" line, but still says why the run is unranked.
    return {"isUnrankedAsRetracted": True} if _UNRANKED_AS_RETRACTED.search(header) else {}


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    return found[1] if found else None
