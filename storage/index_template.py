"""The index's mappings and its Guaraní analyzers, made from the orthography's own tables."""

from ysyry.core import orthography
from ysyry.storage.search_server import Json

# Raise this when the mappings or the keys change: the indexer then rebuilds older indices.
LAYOUT_VERSION = 2


def template(alias: str, has_analyzers: bool) -> Json:
    """`ysyry search` matches the fields that end in `_key`. `text` is for other clients."""
    keyword, number, integer = {"type": "keyword"}, {"type": "float"}, {"type": "integer"}
    keys = {"type": "text", "analyzer": "whitespace", "norms": False}
    unsearched = {"type": "text", "index": False}
    text: Json = {"type": "text"}
    if has_analyzers:
        text |= {
            "analyzer": "guarani_folded",
            "fields": {"spelled": {"type": "text", "analyzer": "guarani"}},
        }
    properties = {
        **dict.fromkeys(
            ("id", "country", "source", "url", "label", "model", "category", "wordlist"), keyword
        ),
        **dict.fromkeys(("kind", "site", "guarani_id", "spanish_id"), keyword),
        **dict.fromkeys(("licence", "author", "reviewed_label"), keyword),
        "created_at": {"type": "date"},
        "edited_at": {"type": "date"},
        **dict.fromkeys(("score", "guarani_share"), number),
        **dict.fromkeys(("list_words", "position"), integer),
        # Dates keep only milliseconds, and the corpus sorts by microseconds.
        "created_microseconds": {"type": "long"},
        **dict.fromkeys(("text", "title"), text),
        **dict.fromkeys(("excerpt", "guarani", "spanish"), unsearched),
        **{
            f"{side}{spelling}_key": keys
            for side in ("", "guarani_", "spanish_")
            for spelling in ("search", "exact")
        },
    }
    return {
        "index_patterns": [f"{alias}--*"],
        "priority": 200,
        "version": LAYOUT_VERSION,
        "template": {
            "settings": {
                "auto_expand_replicas": "0-1",
                # However few they are, `expunge` takes deleted documents off the disk.
                "merge.policy.expunge_deletes_allowed": 0,
                "analysis": ANALYSIS if has_analyzers else {},
            },
            "mappings": {"dynamic": "strict", "properties": properties},
        },
    }


def _rule(character: str, replacement: str) -> str:
    """In Java's escapes, which are of UTF-16."""
    units = character.encode("utf-16-be").hex(" ", 2).split()
    return "".join(rf"\u{unit}" for unit in units) + f"=>{replacement}"


_INVISIBLE = [
    chr(c) for first, last in orthography.INVISIBLE_RANGES for c in range(first, last + 1)
]
_MARKS = (
    "[" + "-".join(rf"\x{{{end:x}}}" for end in orthography.ACCENT_RANGE) + f"{orthography.PUSO}]"
)
ANALYSIS = {
    "char_filter": {
        # A table costs the server less than patterns do.
        "guarani_typing": {
            "type": "mapping",
            "mappings": [
                *(_rule(character, "") for character in _INVISIBLE),
                *(_rule(variant, orthography.PUSO) for variant in orthography.PUSO_VARIANTS),
            ],
        },
    },
    "filter": {"guarani_marks": {"type": "pattern_replace", "pattern": _MARKS, "replacement": ""}},
    "analyzer": {
        name: {
            "char_filter": ["guarani_typing"],
            "tokenizer": "standard",
            "filter": filters,
        }
        for name, filters in (
            ("guarani", ["lowercase"]),
            ("guarani_folded", ["lowercase", "asciifolding", "guarani_marks"]),
        )
    },
}
