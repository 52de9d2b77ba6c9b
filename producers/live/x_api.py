"""X's recent search, through tweepy, within a spending cap."""

import logging
import re
import time
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import requests
import tweepy
from urllib3.exceptions import MaxRetryError

from ysyry.core import metrics
from ysyry.core.errors import ServiceError, ServiceUnavailableError
from ysyry.producers.http import Session, rest_asked, server_time
from ysyry.producers.json_records import parse
from ysyry.producers.live.journal import Journal

_LEAST_POSTS, _MOST_POSTS = 10, 100
# No expansion is asked for, since each included object is charged too.
_FIELDS = ["author_id", "created_at", "edit_history_tweet_ids", "note_tweet"]
_ADVICE = {
    401: "X refused the token. Put your app's Bearer Token in YSYRY_X_TOKEN",
    402: "the X account has no credit. Buy some in X's developer console, and start again",
    403: "the app may not search. In X's developer console, attach it to a project that may",
}


class Page(NamedTuple):
    """Newest first. `time` is X's own clock."""

    posts: list[dict[str, Any]]
    next_token: str | None
    time: float


class StaleError(Exception):
    """`since_id` is older than X searches. It takes those from `least`, if it has said."""

    def __init__(self, least: int | None) -> None:
        self.least = least


class CapError(Exception):
    """Not even the smallest page can be paid for."""


class Budget:
    """Dollars a calendar month, in UTC. A page is booked, then asked for, then settled."""

    def __init__(self, ledger: Journal, cap: float, price: float) -> None:
        self.cap, self.price = cap, price
        self._ledger = ledger
        self._export()

    def month(self) -> dict[str, float]:
        """This month's `dollars`, `posts` and how many of those were `kept`."""
        return self._ledger.cursor(_month()) or {"dollars": 0.0, "posts": 0, "kept": 0}

    def affordable(self) -> int:
        return int((self.cap - self.month()["dollars"]) / self.price + 1e-6)

    def book(self, posts: int = 0, kept: int = 0) -> None:
        booked = self.month()
        added = {"dollars": posts * self.price, "posts": posts, "kept": kept}
        self._ledger.advance(_month(), {k: max(round(booked[k] + added[k], 9), 0) for k in added})
        self._export()

    def _export(self) -> None:
        metrics.SPENT.labels("x").set(self.month()["dollars"])
        metrics.BUDGET_LEFT.labels("x").set(max(self.affordable(), 0))

    def seconds_to_renewal(self) -> float:
        first = datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0)
        return (first + timedelta(32)).replace(day=1).timestamp() - time.time()

    def __str__(self) -> str:
        month = self.month()
        return (
            f"${month['dollars']:.2f} of this month's ${self.cap:.2f} bought {month['posts']} "
            f"posts, {month['kept']} of them Guaraní "
            f"({month['kept'] / (month['dollars'] or 1):.0f} a dollar)"
        )


class Search:
    def __init__(self, url: str, token: str, budget: Budget) -> None:
        self._budget = budget
        # tweepy logs its headers and the answers, so only the session has the token.
        logging.getLogger("tweepy").setLevel(logging.WARNING)
        self._client = tweepy.Client("unused", return_type=requests.Response)
        self._client.session = self._session = Session(None, url, token)

    def __call__(self, query: str, since: int, until: int, token: str | None) -> Page:
        """The posts between two ids, which are both left out."""
        if (size := min(self._budget.affordable(), _MOST_POSTS)) < _LEAST_POSTS:
            raise CapError
        self._budget.book(size)
        try:
            response = self._client.search_recent_tweets(
                query,
                since_id=str(since),
                until_id=str(until),
                next_token=token,
                max_results=size,
                tweet_fields=_FIELDS,
            )
            answer = parse(response.content)
            posts, meta = answer.get("data") or [], answer["meta"]
            posts.sort(key=lambda post: -int(post["id"]))
        except tweepy.HTTPException as error:
            self._budget.book(-size)
            raise self._explained(error.response) from None
        except (
            requests.RequestException,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
        ) as error:
            # Unless it never connected, X may have charged for a page that did not arrive.
            if error.args and isinstance(error.args[0], MaxRetryError):
                self._budget.book(-size)
            problem = self._session.redacted(repr(error))
            raise ServiceUnavailableError(f"X gave no usable answer ({problem})") from None
        self._budget.book(len(posts) - size)
        return Page(posts, meta.get("next_token"), server_time(response.headers))

    def _explained(self, response: requests.Response) -> Exception:
        status, said = response.status_code, self._session.redacted(response.text)
        if status == 400 and "'since_id' must be" in response.text:
            least = re.search(r"larger than \W?(\d+)", response.text)
            return StaleError(int(least[1]) if least else None)
        if status == 429:
            rest = rest_asked(response.headers, "x-rate-limit-reset") or 60
            advice = "; raise the usage cap in X's developer console" * ("UsageCap" in said)
            return ServiceUnavailableError(f"X's limit is reached (429){advice}", rest)
        if status >= 500:
            return ServiceUnavailableError(f"X is failing ({status}); nothing is lost by waiting")
        advice = _ADVICE.get(status, "X refused the search. Check --url and --wordlist")
        return ServiceError(f"{advice} ({status}: {said})")


def _month() -> str:
    return f"{datetime.now(UTC):%Y-%m}"
