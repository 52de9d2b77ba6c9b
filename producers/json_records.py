"""JSON records, from a file's lines or from Kafka messages, into posts."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any

import jiter
import numpy as np
import pyarrow as pa

from ysyry.core.records import POSTS, RECORD_BYTES, Reject, oversized, rejected_posts
from ysyry.producers import payloads
from ysyry.producers.columns import (
    OWN_LAYOUT,
    USUAL_NAMES,
    Layout,
    chosen_names,
    describe,
    find_layout,
    name_key,
)
from ysyry.producers.payloads import Json
from ysyry.producers.posts import PostMaker

# A position, the line and its record.
_Line = tuple[int, bytes, Json]


def parse(line: bytes) -> Any:
    """Keeps integers of any size exact, reads the NaN that pandas writes, and bounds nesting."""
    return jiter.from_json(line, cache_mode="keys")


def read_records(lines: Iterable[tuple[int, bytes]], maker: PostMaker) -> pa.Table:
    """Posts in the order of `lines`, which are numbered. A bad line becomes a reject."""
    plain: list[_Line] = []
    known: list[Json] = []
    positions: list[int] = []
    rejects = []
    posts: list[Json] | None = []
    for position, line in lines:
        if len(line) > RECORD_BYTES + 1:
            rejects.append(oversized(maker.origin, position, line))
            continue
        try:
            # After one payload more are likely, and most of their bytes need no parsing.
            if posts is None or (posts := payloads.skim(line)) is None:
                record = parse(line)
                if not isinstance(record, dict):
                    raise ValueError("expected an object, in braces")
                posts = payloads.posts_in(record)
        except ValueError as error:
            problem = f"bad JSON: {error}".replace("at line 1 column", "at column")
            rejects.append(Reject(maker.origin, position, "bad_json", problem, line))
            continue
        if posts is None:
            plain.append((position, line, record))
        else:
            known += posts
            positions += [position] * len(posts)
    _expose_nested(plain, maker)
    tables = [own_posts(known, positions, maker)]
    tables += [_posts(*group, maker, rejects) for group in _by_kind(plain, maker)]
    tables += [rejected_posts(rejects)] if rejects else []
    return pa.concat_tables(tables).sort_by("position") if plain or rejects else tables[0]


def own_posts(records: list[Json], positions: Iterable[int], maker: PostMaker) -> pa.Table:
    """From records whose keys are the fields of posts, whatever columns the user named."""
    keys = set().union(*records)
    layout = {field: names for field, names in OWN_LAYOUT.items() if field in keys}
    return _made(records, layout, positions, maker)


def _expose_nested(records: list[_Line], maker: PostMaker) -> None:
    """Let `--text-column post.body` reach inside objects."""
    for path in chosen_names(maker.options).values():
        if "." not in path:
            continue
        for *_, record in records:
            value: Any = record
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                record[path] = value


def _by_kind(records: list[_Line], maker: PostMaker) -> list[tuple[list[_Line], Layout]]:
    """Posts and sentence pairs. A record's own keys decide, as a replay has other neighbours."""
    names = _names_in(records)
    if not any(name_key(name) in USUAL_NAMES["guarani"] for name in names):
        return [(records, find_layout(names, maker.options))]
    is_pair = cache(lambda keys: "spanish" in find_layout(keys, maker.options))
    pairs = [line for line in records if is_pair(tuple(line[2]))]
    posts = [line for line in records if not is_pair(tuple(line[2]))]
    layout = find_layout(_names_in(posts), maker.options)
    # One record's Guaraní and another's Spanish make no pair.
    if layout.pop("spanish", None):
        del layout["text"]
    return [(posts, layout), (pairs, find_layout(_names_in(pairs), maker.options))]


def _posts(
    records: list[_Line], layout: Layout, maker: PostMaker, rejects: list[Reject]
) -> pa.Table:
    """Adds the records that have no text to `rejects`."""
    texts, deletions = layout.get("text", []), layout.get("deleted", [])
    positions, usable, others = [], [], []
    for position, line, record in records:
        if any(
            not isinstance(record.get(name, ()), dict | list | tuple) for name in texts + deletions
        ):
            positions.append(position)
            usable.append(record)
        else:
            others.append((position, line, record))
    for position, line, record in others:
        problem = f"found no text; {describe(record)}. Name it with --text-column"
        rejects.append(Reject(maker.origin, position, "no_text", problem, line))
    return _made(usable, layout, positions, maker)


def _names_in(records: list[_Line]) -> list[str]:
    return sorted(set().union(*(record for *_, record in records)))


def _made(
    records: list[Json], layout: Layout, positions: Iterable[int], maker: PostMaker
) -> pa.Table:
    if not records:
        return POSTS.empty_table()
    raw = {
        name: _column([record.get(name) for record in records], field)
        for field, names in layout.items()
        for name in names
    }
    return maker.make(raw, layout, np.fromiter(positions, np.int64))


def _column(values: list[Any], field: str) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except pa.ArrowTypeError:
        return pa.array([_as_text(value, field) for value in values], pa.string())


def _as_text(value: Any, field: str) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, list) and field == "translations":
        return "\n".join(map(str, value))
    if isinstance(value, dict) and field == "author":
        return _as_text(value.get("id") or value.get("username") or value.get("name"), "id")
    if isinstance(value, dict | list):
        # MongoDB's {"$oid": ...} still tells records apart; elsewhere an object is not the field.
        return json.dumps(value, sort_keys=True) if field == "id" else None
    # As JSON writes it, and as Arrow reads it.
    return str(value).lower() if isinstance(value, bool) else str(value)
