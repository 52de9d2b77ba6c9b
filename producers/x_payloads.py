"""Recognises X's own JSON (API v1.1 and v2) and takes the posts out of it, whole and unescaped."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

Json = dict[str, Any]

# A record with none of these keys is not X's.
MARKER_KEYS = frozenset(
    "data meta statuses delete action user entities retweeted_status extended_tweet "
    "edit_history_tweet_ids referenced_tweets note_tweet note_post".split()
)
_V2_KEYS = ("edit_history_tweet_ids", "referenced_tweets", "note_tweet", "note_post")
_V1_KEYS = ("entities", "retweeted_status", "extended_tweet")
_RETWEET_PREFIX = re.compile(r"^RT @\w+: ")
_SNOWFLAKE_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657000, tzinfo=UTC)


def posts_in(payload: Json) -> list[Json] | None:
    """Plain records for what the payload holds, or None if it is not X's.

    Raises ValueError if it is X's but lacks something.
    """
    if MARKER_KEYS.isdisjoint(payload):
        return None
    try:
        return _posts_in(payload)
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise ValueError(f"looks like X's JSON, but is incomplete: {error!r}"[:200]) from error


def _posts_in(payload: Json) -> list[Json] | None:
    match payload:
        case {"delete": {"status": {"id_str": post_id} | {"id": post_id}}}:
            return [_deletion(post_id)]
        case {"data": {"delete": {"tweet": {"id": post_id}}}} | {"action": "delete", "id": post_id}:
            return [_deletion(post_id)]
        case {"statuses": [*statuses]}:
            return [_from_v1(status) for status in statuses]
        case {"data": [{"id": _, "text": _}, *_] | {"id": _, "text": _} as data}:
            includes = payload.get("includes") or {}
            known = {
                kind: {item["id"]: item for item in includes.get(kind, [])}
                for kind in ("tweets", "places")
            }
            return [_from_v2(post, known) for post in (data if isinstance(data, list) else [data])]
        case {"meta": {"result_count": 0}}:
            return []
        case {"id_str": _} if isinstance(payload.get("user"), dict) or _has(payload, _V1_KEYS):
            return [_from_v1(payload)]
        case {"id": _, "text": _} if _has(payload, _V2_KEYS):
            return [_from_v2(payload, {"tweets": {}, "places": {}})]
    return None


def _has(payload: Json, keys: tuple[str, ...]) -> bool:
    return any(key in payload for key in keys)


def _deletion(post_id: object) -> Json:
    return {"id": f"x:{post_id}", "deleted": True}


def _from_v1(post: Json) -> Json:
    post = post.get("retweeted_status") or post
    text = (
        (post.get("extended_tweet") or {}).get("full_text") or post.get("full_text") or post["text"]
    )
    first_id = (post.get("edit_history") or {}).get("initial_tweet_id") or post["id_str"]
    country = (post.get("place") or {}).get("country_code")
    return _record(first_id, post["id_str"], text, post.get("created_at"), country)


def _from_v2(post: Json, known: dict[str, dict[str, Json]]) -> Json:
    for reference in post.get("referenced_tweets") or []:
        if reference["type"] == "retweeted":
            # Failing the original, its cut copy stands in until the whole text arrives.
            cut = {"text": _RETWEET_PREFIX.sub("", post["text"])}
            post = {**cut, **reference, **known["tweets"].get(reference["id"], {})}
            break
    text = (post.get("note_tweet") or post.get("note_post") or post)["text"]
    geo = post.get("geo") or {}
    country = known["places"].get(geo.get("place_id", ""), geo).get("country_code")
    first_id = (post.get("edit_history_tweet_ids") or [post["id"]])[0]
    return _record(first_id, post["id"], text, post.get("created_at"), country)


def _record(first_id: str, own_id: str, text: str, time: str | None, country: str | None) -> Json:
    """Each edit has an id of its own; all are stored under the first."""
    is_edit = str(own_id) != str(first_id)
    return {
        "id": f"x:{first_id}",
        # X escapes only these three. A general unescape would also rewrite `&copy=1` in links.
        "text": text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
        "created_at": _time_of(first_id) if is_edit else time,
        "edited_at": (time or _time_of(own_id)) if is_edit else None,
        "country": country,
        "source": "x",
        "url": f"https://x.com/i/status/{first_id}",
    }


def _time_of(snowflake: str) -> str:
    time = _SNOWFLAKE_EPOCH + timedelta(milliseconds=int(snowflake) >> 22)
    return time.isoformat(timespec="seconds")
