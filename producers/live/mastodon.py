"""Mastodon: one instance's public timeline, polled."""

import json
import re
import time
from collections.abc import Generator
from typing import Any
from urllib.parse import urlsplit

import lxml.html
import pyarrow as pa
import requests
from lxml.etree import ParserError

from ysyry.core.errors import ServiceError, ServiceUnavailableError
from ysyry.core.records import Reject, rejected_posts
from ysyry.core.settings import TokenSettings
from ysyry.producers.http import Session, is_temporary, rest_asked
from ysyry.producers.json_records import own_posts, parse
from ysyry.producers.live.loop import Step
from ysyry.producers.options import ReadOptions
from ysyry.producers.posts import PostMaker
from ysyry.producers.web import markup

Json = dict[str, Any]

_PAGE_POSTS = 40
# Then the other instances have a turn.
_PAGES_A_TURN = 10
_RESET = "X-RateLimit-Reset"
_OPTS_OUT = re.compile(r"#(<span>)?no(bots?|index|archive|search)\b", re.IGNORECASE)


class Mastodon:
    def __init__(
        self, instance: str, local: bool, back_hours: float, every: float, contact: str | None
    ) -> None:
        parts = urlsplit(instance if "://" in instance else f"https://{instance}")
        self._host = parts.netloc.rpartition("@")[2].lower()
        self.name = f"mastodon:{self._host}{'/local' if local else ''}"
        # A token goes only to the instance that it is named for.
        token = TokenSettings.load().by_instance().get(self._host)
        self._session = Session(contact, f"{parts.scheme}://{self._host}", token)
        self._asked = {"limit": str(_PAGE_POSTS)} | ({"local": "true"} if local else {})
        # Mastodon's ids begin with their time. Other servers' do not, and start at their newest.
        self._start = (
            str(int((time.time() - back_hours * 3600) * 1000) << 16) if back_hours else None
        )
        self._every = every
        self._maker = PostMaker(self._host, ReadOptions(), "mastodon")

    def read(self, cursor: Any) -> Generator[Step, None, float]:
        cursor = cursor or self._start
        for _ in range(_PAGES_A_TURN):
            statuses, headers = self._page(cursor)
            ids = [str(s["id"]) for s in statuses if isinstance(s, dict) and "id" in s]
            # A page may be short because of what was filtered out of it, so only an empty one ends.
            newest = max([*ids, cursor or ""], key=lambda id_: (len(id_), id_))
            if newest == (cursor or ""):
                return self._every
            yield Step(self._posts(statuses), cursor := newest)
            if headers.get("X-RateLimit-Remaining") == "0":
                raise ServiceUnavailableError(
                    "its rate limit is used up", rest_asked(headers, _RESET)
                )
        return 0

    def _page(self, after: str | None) -> tuple[list[Any], Any]:
        try:
            asked = self._asked | ({"min_id": after} if after else {})
            response = self._session.get("/api/v1/timelines/public", params=asked)
        except requests.RequestException as error:
            raise ServiceUnavailableError(f"no answer: {self._session.redacted(error)}") from None
        status = response.status_code
        if is_temporary(status):
            rest = rest_asked(response.headers, _RESET if status == 429 else "")
            raise ServiceUnavailableError(f"it answered {status}", rest)
        if status in (401, 403, 422):
            raise ServiceError(
                f"it shows its timeline only to members ({status}). Put a token with the scope "
                f"read:statuses in YSYRY_MASTODON_TOKENS, as {self._host}=TOKEN"
            )
        if status != 200:
            moved = self._session.redacted(response.headers.get("Location", ""))
            advice = f"name the instance of {moved}" if moved else "check the instance's name"
            raise ServiceError(f"it answered {status}; {advice}")
        try:
            if isinstance(statuses := parse(response.content), list):
                return statuses, response.headers
        except ValueError:
            pass
        raise ServiceUnavailableError("its answer is not a timeline; is it a Mastodon server?")

    def _posts(self, statuses: list[Any]) -> pa.Table:
        records, rejects = [], []
        for status in reversed(statuses):
            try:
                records.append(self._record(status.get("reblog") or status))
            except (KeyError, TypeError, AttributeError, ValueError, ParserError) as error:
                problem = f"not a whole status: {error!r}"[:200]
                rejects.append(
                    Reject(self._host, 0, "bad_json", problem, json.dumps(status).encode())
                )
        posts = own_posts(records, [0] * len(records), self._maker)
        return pa.concat_tables([posts, rejected_posts(rejects)])

    def _record(self, status: Json) -> Json:
        account = status["account"]
        # An instance knows `noindex` only of its own members; `indexable` travels between them.
        if (
            account.get("noindex")
            or account.get("indexable") is False
            or _OPTS_OUT.search(account.get("note") or "")
        ):
            return {"dropped": "no_index"}
        if status.get("visibility", "public") != "public":
            return {"dropped": "not_public"}
        content = lxml.html.fragment_fromstring(status["content"] or "", create_parent="div")
        lines = [status.get("spoiler_text"), *markup.lines_of(markup.without_unseen(content))]
        name = account["acct"]
        return {
            # The same on every instance. The prefix keeps one from naming another source's post.
            "id": f"mastodon:{status['uri']}",
            "text": "\n".join(filter(None, lines)),
            "created_at": status["created_at"],
            "edited_at": status.get("edited_at"),
            "url": status.get("url") or status["uri"],
            "licence": "Its author's copyright; the terms of its instance",
            "author": name if "@" in name else f"{name}@{self._host}",
        }
