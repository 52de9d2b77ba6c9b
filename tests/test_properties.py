"""What must hold for any text, any way of cutting a batch and any order of arrival."""

import tempfile
import unicodedata
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

from tests.stories import STORIES, article
from tests.strategies import share, texts, words
from tests.support import GUARANI, ingest, stored
from ysyry.core import compiled, orthography
from ysyry.core.keys import text_keys
from ysyry.core.tokens import split
from ysyry.langid import LanguageFilter, identify, tag_texts, tagger
from ysyry.storage.corpus import Corpus
from ysyry.storage.snapshots import SPLITS, export

batches = st.lists(st.none() | texts, max_size=12)
sentences = st.lists(st.lists(words, min_size=1, max_size=2).map("'".join), min_size=1, max_size=6)


def key(text, **options):
    return text_keys([text], **options)[0].as_py()


@st.composite
def retyped(draw, text):
    """The same words from another keyboard."""
    text = unicodedata.normalize("NFD", text)
    text = text.replace("'", draw(st.sampled_from(orthography.PUSO_VARIANTS)))
    mark = draw(st.sampled_from(orthography.TILDE + orthography.NASAL_STAND_INS))
    text = text.replace(orthography.TILDE, mark).replace(
        "a", draw(st.sampled_from(["a", "a\u200e"]))
    )
    text = draw(st.sampled_from([str, str.upper, str.title]))(text)
    return unicodedata.normalize(draw(st.sampled_from(["NFC", "NFD"])), text)


@given(sentences, st.data())
def test_typing_changes_neither_the_tokens_nor_their_keys(sentence, data):
    typed = data.draw(retyped(plain := " ".join(sentence)))
    assert [token.kind for token in split(typed)] == ["word"] * len(sentence)
    assert key(typed) == key(plain)
    spelled = orthography.spelling_keys(compiled.Strings.of([typed, plain])).to_list()
    assert spelled[0] == spelled[1]


@given(sentences.map(" ".join))
def test_a_key_is_its_own_key(text):
    assert key(key(text)) == key(key(text, exact=True)) == key(text)
    assert key(text).isascii()


@given(texts)
def test_tokens_stand_in_order_and_leave_out_only_what_cannot_be_seen(text):
    end, between = 0, ""
    for token, _ in split(text):
        start = text.index(token, end)
        between, end = between + text[end:start], start + len(token)
        assert token
        assert " " not in token
    for character in between + text[end:]:
        is_invisible = any(a <= ord(character) <= b for a, b in orthography.INVISIBLE_RANGES)
        category = unicodedata.category(character)
        assert is_invisible or category == "Cc" or category[0] in "MZ"


@given(texts, texts)
def test_a_space_parts_two_texts(first, second):
    assert split(f"{first} {second}") == split(first) + split(second)


@st.composite
def laid_out(draw, batch):
    """The batch in any of Arrow's layouts, in chunks that are slices of a longer array."""
    kind = draw(st.sampled_from([pa.string(), pa.large_string(), pa.string_view()]))
    whole = pa.array([GUARANI[0], *batch, GUARANI[1]], kind)[1:-1]
    cuts = [0, *sorted(draw(st.lists(st.integers(0, len(batch)), max_size=3))), len(batch)]
    chunks = [whole[start:stop] for start, stop in pairwise(cuts)]
    return chunks[0] if len(chunks) == 1 else pa.chunked_array(chunks)


@given(batches, st.integers(1, 300), st.integers(1, 9), st.integers(1, 40), st.data())
def test_a_batch_is_judged_as_its_texts_are_alone(batch, size, rows, tokens, data):
    judge, is_local = LanguageFilter().judge, np.arange(len(batch)) % 2 == 0

    def results(some, local):
        verdicts = (table.to_pylist() for table in (identify(some), judge(some, local)))
        return list(zip(*verdicts, tag_texts(some), text_keys(some).to_pylist(), strict=True))

    alone = [results([text], is_local[at : at + 1])[0] for at, text in enumerate(batch)]
    with (
        patch.multiple(compiled, SLICE_BYTES=size, SLICE_ROWS=rows),
        patch.object(tagger, "_CHUNK_TOKENS", tokens),
    ):
        assert results(data.draw(laid_out(batch)), is_local) == alone
    assert all(0 <= row["score"] <= 1 and 0 <= row["guarani_share"] <= 1 for row, *_ in alone)


@st.composite
def news(draw):
    """Articles near and far in time, with links, edits and deletions."""
    times = st.sampled_from(
        [None, "2024-03-05 10:00", "2024-03-05 11:00", "2024-03-09", "2024-06-01"]
    )
    sides = [(name, code) for name in STORIES for code in ("gn", "es")]
    ids = [f"a{number}" for number in range(len(sides))]
    links = st.lists(st.sampled_from(ids), max_size=1)
    records = [
        article(*side, draw(times), id=id_, translations=draw(links))
        for id_, side in zip(ids, sides, strict=True)
    ]
    for day, id_ in enumerate(draw(st.lists(st.sampled_from(ids), max_size=3)), start=1):
        side = draw(st.sampled_from(sides))
        records.append(article(*side, draw(times), id=id_, updated_at=f"2025-01-0{day}"))
    return records + [{"id": id_, "deleted": True} for id_ in draw(links)]


@share(0.1)
@given(news(), st.randoms(use_true_random=True))
def test_pairs_do_not_depend_on_the_order_of_arrival(records, chance):
    with tempfile.TemporaryDirectory() as name:
        whole, parts = (Path(name, corpus) for corpus in ("whole", "parts"))
        ingest(whole, records, Path(name))
        chance.shuffle(records)
        for start, stop in pairwise([0, *sorted(chance.sample(range(1, 8), 3)), None]):
            ingest(parts, records[start:stop], Path(name))
        for table in ("articles", "article_pairs", "sentence_pairs", "documents"):
            assert stored(parts, table) == stored(whole, table)
        paired = [
            row[f"{s}_id"] for row in stored(whole, "article_pairs") for s in ("guarani", "spanish")
        ]
        assert sorted(filter(None, paired)) == [row["id"] for row in stored(whole, "articles")]


def splits(corpus, folder):
    """For each key of a Guaraní text, the splits in which it stands."""
    export(Corpus(corpus), folder)
    found = {}
    for table, column in (("documents", "text"), ("sentence_pairs", "guarani")):
        for name in SPLITS:
            for text in pq.read_table(folder / table / f"{name}.parquet")[column].to_pylist():
                found.setdefault(key(text, words_only=True), set()).add(name)
    return found


@share(0.1)
@given(st.lists(words, min_size=12, max_size=20, unique=True), st.data())
def test_a_text_is_in_one_split_however_it_is_typed_and_stays_there(endings, data):
    lines = [f"{GUARANI[n % 4]} {ending}" for n, ending in enumerate(endings)]
    copies = [f"@ana {data.draw(retyped(line))} https://a.example/1" for line in lines]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ingest(folder / "corpus", [{"text": line} for line in lines[::2]], folder)
        before = splits(folder / "corpus", folder / "before")
        pairs = [{"gn": line, "es": f"La frase {n % 5}"} for n, line in enumerate(copies)]
        ingest(folder / "corpus", [*({"text": line} for line in lines + copies), *pairs], folder)
        after = splits(folder / "corpus", folder / "after")
    assert before
    assert all(len(names) == 1 for names in after.values())
    assert before.items() <= after.items()
