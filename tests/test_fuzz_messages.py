"""Whatever a program may put on the topic, through the steps and into a corpus.

A message that raises would stop every worker that is given it, again and again.
"""

import json
import tempfile

import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.services import account, as_v2, commit
from tests.strategies import altered, damaged, dates, records, share, texts, urls
from tests.support import GUARANI, SPANISH, arrow, numbered_posts
from tests.test_x_payloads import FIRST, V1, V1_RETWEET, V2, V2_EDIT, V2_RETWEET
from ysyry.core.records import POSTS, json_rows
from ysyry.langid import LanguageFilter
from ysyry.producers import messages, payloads
from ysyry.producers.columns import USUAL_NAMES
from ysyry.storage.corpus import Corpus
from ysyry.storage.kinds import COLUMNS
from ysyry.stream_processors.sink import Sink
from ysyry.stream_processors.steps import process

SEEN = {"time_us": 1_700_000_000_000_000, "seq": 1}
EVENTS = [
    commit("did:plc:a", "1", GUARANI[0]) | SEEN,
    commit("did:plc:a", "1", GUARANI[1], "update") | SEEN,
    commit("did:plc:a", "1", operation="delete") | SEEN,
    account("did:plc:a", "deleted") | SEEN,
]
PAYLOADS = [
    V1 | {"created_at": "Tue Mar 05 10:00:00 +0000 2024", "place": {"country_code": "PY"}},
    {"statuses": [V1_RETWEET]},
    V2_EDIT | {"author_id": "7", "geo": {"place_id": "1"}},
    {"data": [V2_RETWEET], "includes": {"tweets": [V2], "places": [{"id": "1"}]}},
    {"delete": {"status": {"id_str": FIRST}}},
    {"data": {"user_delete": {"user": {"id": "7"}}}},
    *EVENTS,
    *map(as_v2, EVENTS),
]
FAR_PAIR = {"text": GUARANI[0], "spanish": SPANISH, "document": "a", "position": 2**40}
SOUND = pa.Table.from_pylist(numbered_posts(3))
BATCHES = [
    arrow(SOUND),
    arrow(SOUND.set_column(1, "text", SOUND["text"].dictionary_encode())),
    arrow(SOUND, compression="lz4"),
    *messages.encode(pa.Table.from_pylist(numbered_posts(3), POSTS)),
]

_STRINGS = st.sampled_from(["", "a", "gn", "es", "A", "author", "site", "held", "earlier"])
_OF_TYPE = {
    pa.string(): _STRINGS | st.sampled_from([*GUARANI, SPANISH]) | texts | urls | dates,
    pa.bool_(): st.booleans(),
    pa.int16(): st.integers(-(2**15), 2**15 - 1),
    pa.float64(): st.floats(),
    pa.binary(): st.binary(max_size=4),
    pa.date32(): st.integers(-(2**31), 2**31 - 1),
    pa.null(): st.none(),
}
_LONGS = st.integers(-(2**63), 2**63 - 1) | st.just(1_700_000_000_000_000)
_FOREIGN_TYPES = [
    *_OF_TYPE,
    *(pa.int64(), pa.timestamp("s"), pa.timestamp("ns", "UTC"), pa.timestamp("us", "Nowhere")),
    *(pa.duration("s"), pa.date64()),
]


@st.composite
def own_batches(draw):
    """With the columns that our publisher sends, and values that it never would."""
    rows = draw(st.lists(st.sampled_from([*GUARANI, SPANISH]), min_size=1, max_size=3))
    rows = [{"id": draw(st.sampled_from("abc")), "text": text} for text in rows]
    shared = draw(st.sampled_from([{}, {"site": "a"}, {"spanish": SPANISH}, {"deleted": True}]))
    for row in rows:
        row |= shared
        for field in draw(st.lists(st.sampled_from(list(POSTS)), max_size=4)):
            row[field.name] = draw(st.none() | _OF_TYPE.get(field.type, _LONGS))
    return arrow(pa.Table.from_pylist(rows, POSTS))


@st.composite
def foreign_batches(draw):
    """With the usual names, of any type and even twice."""
    size = draw(st.integers(0, 3))
    names, columns = ["text"], [pa.array(GUARANI[:size], pa.string())]
    for name in draw(st.lists(st.sampled_from([n[0] for n in USUAL_NAMES.values()]), max_size=4)):
        kind = draw(st.sampled_from(_FOREIGN_TYPES))
        cells = st.lists(st.none() | _OF_TYPE.get(kind, _LONGS), min_size=size, max_size=size)
        names.append(name)
        columns.append(pa.array(draw(cells), kind))
    return arrow(pa.table(columns, names))


payload_lines = st.sampled_from(PAYLOADS).flatmap(altered).map(lambda p: json.dumps(p).encode())
json_lines = records.map(lambda record: json.dumps(record).encode()) | payload_lines
any_message = st.one_of(
    json_lines,
    own_batches(),
    foreign_batches(),
    st.sampled_from([*BATCHES, json.dumps(PAYLOADS[0]).encode()]).flatmap(damaged),
)


def decoded(values, first=0):
    batch = [
        messages.Message("topic/0", offset, value) for offset, value in enumerate(values, first)
    ]
    return pa.concat_tables([POSTS.empty_table(), *messages.decode(batch)])


@share(6)
@given(any_message)
@example(arrow(pa.Table.from_pylist([FAR_PAIR], POSTS)))
def test_any_message_passes_the_steps_and_spares_its_neighbours(value):
    good = json.dumps({"id": "good", "text": GUARANI[0]}).encode()
    posts = decoded([good, value, good])
    posts.validate(full=True)
    batch, tally = process(posts, LanguageFilter())
    assert batch.documents["id"].to_pylist().count("good") == 2
    stored = len(batch.documents) + len(batch.articles) + len(batch.pairs) + len(batch.rejects)
    assert tally.read == len(posts) == stored + tally.dropped.total()


@share(2)
@given(st.lists(json_lines, min_size=2, max_size=4))
@example([b'{"text": "a"}', b'{"gn": "Maitei", "es": "Hola", "deleted": false}'])
@example([b'{"text": "a", "date": "b", "lang": "gn"}', b'{"title": "a", "text": "b", "id": 1}'])
@example(
    [
        b'{"text": "a", "createdat": true}',
        b'{"title": "a", "text": "b", "date": "2024-03-05", "createdat": "0000-01-01"}',
    ]
)
def test_a_message_reads_the_same_whatever_comes_with_it(values):
    """A replay brings other neighbours, and must find its rows already stored."""
    alone = pa.concat_tables(decoded([value], offset) for offset, value in enumerate(values))

    def outcome(posts):
        batch, tally = process(posts, LanguageFilter())
        # A reject's wording may differ. It is not part of its identity.
        batch = batch._replace(rejects=batch.rejects.drop_columns("detail"))
        return [table.to_pylist() for table in batch], tally.as_json()

    assert outcome(decoded(values)) == outcome(alone)


@share(0.2)
@given(st.lists(st.lists(any_message, min_size=10, max_size=20), min_size=2, max_size=2))
def test_any_messages_can_be_stored_and_read_back(flushes):
    with tempfile.TemporaryDirectory() as folder:
        sink = Sink(corpus := Corpus(folder, create=True), LanguageFilter())
        for values in flushes:
            sink.add(process(decoded(values), LanguageFilter()))
            sink.flush()
        tally = sink.tally.as_json()
        assert tally["read"] == sum(tally[n] for n in ("kept", "duplicate", "dropped", "rejected"))
        json.dumps([corpus.stats(), list(corpus.rejected())])
        for kind, table in corpus.searched_tables().items():
            for row in json_rows(table.scan(COLUMNS[kind]).read_all()):
                assert 0 < len(row["id"].encode()) <= 512
                json.dumps(row, allow_nan=False)


LONG, ROWS = pa.array(["a" * 2**20]), pa.array([0] * 200, pa.int8())
# It must outlive whatever is allocated from it.
WATCHED = pa.proxy_memory_pool(pa.default_memory_pool())
BOMBS = {
    "zstd": lambda: arrow(pa.table({"text": LONG.take(ROWS)}), compression="zstd"),
    "batches": lambda: arrow(pa.table({"text": pa.chunked_array([LONG] * 200)}), compression="lz4"),
    "entries": lambda: arrow(
        pa.table({"text": pa.DictionaryArray.from_arrays(ROWS, LONG.take(ROWS))}),
        compression="zstd",
    ),
    "dictionary": lambda: arrow(pa.table({"text": pa.DictionaryArray.from_arrays(ROWS, LONG)})),
    "views": lambda: arrow(pa.table({"text": repeated_view(LONG.cast(pa.string_view()), 200)})),
    "nulls": lambda: arrow(pa.table({"text": pa.nulls(2**30)})),
}


def repeated_view(one, times):
    _, view, data = one.buffers()
    views = pa.py_buffer(view.to_pybytes()[:16] * times)
    return pa.Array.from_buffers(pa.string_view(), times, [None, views, data])


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_message_that_holds_too_much_is_refused_before_it_is_unpacked(name):
    bomb = BOMBS[name]()
    assert len(bomb) < messages.MESSAGE_BYTES
    usual = pa.default_memory_pool()
    pa.set_memory_pool(WATCHED)
    try:
        [reject] = decoded([bomb]).to_pylist()
    finally:
        pa.set_memory_pool(usual)
    assert "more than the limit" in reject["detail"]
    assert WATCHED.max_memory() < messages.UNPACKED_BYTES


@pytest.mark.parametrize(
    "kind", [pa.string_view(), pa.large_string(), pa.dictionary("int8", "string")]
)
@pytest.mark.parametrize("compression", [None, "zstd", "lz4"])
def test_arrows_other_layouts_are_read(kind, compression):
    table = pa.table({"text": pa.array([*GUARANI, None], kind)})
    assert decoded([arrow(table, compression=compression)])["text"].to_pylist() == [*GUARANI, None]


@share(4)
@given(payload_lines)
def test_skimming_a_payload_never_differs_from_parsing_it(line):
    if (skimmed := payloads.skim(line)) is not None:
        assert skimmed == payloads.posts_in(json.loads(line))
