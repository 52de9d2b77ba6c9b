"""The steps for articles: tell their language, and align the sentences of a pair."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.digests import digest
from ysyry.core.keys import text_keys
from ysyry.core.records import SENTENCE_PAIRS, columns_of, conform, titled
from ysyry.langid import class_counts, identify
from ysyry.langid.filter import LanguageFilter
from ysyry.storage.kinds import keys_of
from ysyry.storage.table import Row

# What a sentence pair takes from its Guaraní article.
INHERITED = ("site", "source", "url", "created_at", "licence")
# Spanish news that quotes Guaraní names has less than this, and the thinnest Jopara has more.
_GUARANI_SHARE = 0.2
# Portuguese, the nearest case, has about one foreign word for two that pass as Spanish.
_FOREIGN_TO_SPANISH = 0.2
# Whatever some reader takes for the end of a line, and runs of spaces.
_BLANKS = r"[\pZ\x00-\x1f\x7f-\x9f]+"
_QUOTED = '“[^“”\n]*”|«[^«»\n]*»|"[^"\n]*"'


def languages(articles: pa.Table, verdicts: pa.Table) -> pa.Array:
    """`gn`, `es` or null. A site's word is taken, but an untranslated page is not Guaraní."""
    declared = articles["language"].fill_null("").to_numpy()
    # Each language quotes the other, at length in a short article.
    own = identify(pc.replace_substring_regex(titled(articles), _QUOTED, " "))
    has_words = pc.not_equal(own["label"], "und")
    shares = pc.if_else(has_words, own["guarani_share"], verdicts["guarani_share"]).to_numpy()
    is_guarani = verdicts["keep"].to_numpy() & np.where(
        declared == "", shares >= _GUARANI_SHARE, declared == "gn"
    )
    is_spanish = declared == "es"
    if (is_unknown := (declared == "") & ~is_guarani).any():
        counts = class_counts(titled(articles.filter(is_unknown)))
        is_spanish[is_unknown] = counts["foreign"] < _FOREIGN_TO_SPANISH * counts["es"]
    return pa.array(np.where(is_guarani, "gn", "es"), mask=~(is_guarani | is_spanish))


def sentence_pairs(pairs: Iterable[tuple[Row, Row]], language_filter: LanguageFilter) -> pa.Table:
    """From (Guaraní, Spanish) articles. A row's `content_digest` is the `pair_version` of both."""
    from ysyry.parallel import align, shipped_model

    rows = []
    for guarani, spanish in pairs:
        left, right = _sentences(guarani), _sentences(spanish)
        shared = {name: guarani[name] for name in INHERITED} | {
            "guarani_id": guarani["id"],
            "spanish_id": spanish["id"],
            "model": shipped_model().version,
            "content_digest": pair_version(guarani["content_digest"], spanish["content_digest"]),
        }
        rows += [
            shared
            | {
                "guarani": " ".join(left[i] for i in link.guarani),
                "spanish": " ".join(right[j] for j in link.spanish),
                "position": link.guarani[0],
                "score": link.score,
            }
            for link in align(left, right)
            if link.guarani and link.spanish
        ]
    table = pa.Table.from_pylist(rows, SENTENCE_PAIRS)
    return _completed(table, ("guarani_id", "spanish_id"), language_filter)


def given_pairs(posts: pa.Table, language_filter: LanguageFilter) -> pa.Table:
    """Pairs that came already aligned. They are known by their words, and not by any id."""
    sides = {
        side: pc.utf8_trim(pc.replace_substring_regex(posts[name], _BLANKS, " "), " ")
        for side, name in (("guarani", "text"), ("spanish", "spanish"))
    }
    is_line = pc.and_(pc.greater_equal(posts["position"], 0), pc.less(posts["position"], 2**31))
    placed = {
        "guarani_id": posts["document"],
        "position": pc.if_else(
            pc.and_(posts["document"].is_valid(), is_line), posts["position"], None
        ),
        "content_digest": pa.array(digest(*sides.values())),
    }
    table = conform(columns_of(posts) | sides | placed, SENTENCE_PAIRS)
    return _completed(table, ("source", "guarani_id"), language_filter)


def _completed(
    pairs: pa.Table, origin: tuple[str, ...], language_filter: LanguageFilter
) -> pa.Table:
    identity = digest(*(pairs[name] for name in (*origin, "guarani", "spanish")))
    ids = pa.array([f"pair:{number:016x}" for number in identity.view(np.uint64)], pa.string())
    added = {
        "id": ids,
        "id_digest": pa.array(digest(ids)),
        "search_key": keys_of("sentence_pair", pairs),
    }
    return labelled(conform(columns_of(pairs) | added, SENTENCE_PAIRS), language_filter)


def labelled(pairs: pa.Table, language_filter: LanguageFilter) -> pa.Table:
    """By their Guaraní side, which is sometimes a line that was left in Spanish."""
    verdicts = language_filter.judge(pairs["guarani"], np.zeros(len(pairs), np.bool_))
    is_copy = pc.equal(*(text_keys(pairs[side]) for side in ("guarani", "spanish")))
    label = pc.if_else(is_copy, "other", verdicts["label"].cast(pa.string()))
    return conform(columns_of(pairs) | {"label": label}, SENTENCE_PAIRS)


def pair_version(guarani_digest: Any, spanish_digest: Any) -> Any:
    """For single digests or arrays. Each covers its article's id, so the two never cancel."""
    return guarani_digest ^ spanish_digest


def _sentences(article: Row) -> list[str]:
    """Each once, since bodies often repeat their title."""
    from ysyry.parallel import split_sentences

    return list(dict.fromkeys(split_sentences(f"{article['title'] or ''}\n\n{article['text']}")))
