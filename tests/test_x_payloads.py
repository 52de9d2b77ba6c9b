from itertools import permutations

import pytest

from tests.support import GUARANI, ingest, jsonl, read, stored, write

FIRST, EDIT, RETWEET = "1600000000000000001", "1600000900000000002", "1600009000000000003"
WHOLE = f"{GUARANI[0]} & {GUARANI[1]} <3 http://a.example/?a=1&copy=2"
ESCAPED = WHOLE.replace(" & ", " &amp; ").replace("<", "&lt;")
CUT = f"{GUARANI[0]}…"

V1 = {"id_str": FIRST, "user": {}, "text": CUT, "extended_tweet": {"full_text": ESCAPED}}
V1_RETWEET = {"id_str": RETWEET, "user": {}, "text": f"RT @a: {CUT}", "retweeted_status": V1}
V2 = {"id": FIRST, "text": CUT, "note_tweet": {"text": ESCAPED}}
V2_RETWEET = {
    "id": RETWEET,
    "text": f"RT @a: {CUT}",
    "referenced_tweets": [{"type": "retweeted", "id": FIRST}],
}
V2_EDIT = {"id": EDIT, "text": GUARANI[2], "edit_history_tweet_ids": [FIRST, EDIT]}


@pytest.mark.parametrize(
    ("records", "texts"),
    [
        ([V1, V1_RETWEET], [WHOLE]),
        ([{"data": [V2_RETWEET], "includes": {"tweets": [V2]}}], [WHOLE]),
        ([V2_RETWEET, {"data": V2}], [WHOLE]),
        ([V2, V2_RETWEET, V2_EDIT], [GUARANI[2]]),
        ([V1, {"delete": {"status": {"id_str": FIRST}}}], []),
        ([V2_EDIT, {"id": FIRST, "action": "delete"}, {"meta": {"result_count": 0}}], []),
    ],
)
def test_whole_unescaped_and_stored_once_in_any_order(tmp_path, records, texts):
    for number, order in enumerate(permutations(records)):
        tally = ingest(tmp_path / str(number), order, tmp_path)
        assert not tally.rejected
        assert [(d["id"], d["text"]) for d in stored(tmp_path / str(number))] == [
            (f"x:{FIRST}", t) for t in texts
        ]


def test_an_incomplete_payload_is_rejected(tmp_path):
    _, [reject] = read(write(tmp_path / "a.jsonl", jsonl([{"id_str": "1", "user": {}}])))
    assert "incomplete" in reject["detail"]


def test_real_responses(data):
    for path in data.glob("api/twitter-*/*.jsonl"):
        posts, rejects = read(path)
        assert [reject["detail"] for reject in rejects if reject["reason"] != "bad_json"] == [], (
            path
        )
        assert posts
        assert all(
            post["id"].startswith("x:") and "&amp;" not in (post["text"] or "") for post in posts
        )
