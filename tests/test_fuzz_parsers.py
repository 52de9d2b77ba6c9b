"""The small parsers. Each gives a sound answer, or the one error that its callers expect."""

import shutil
from base64 import urlsafe_b64encode
from contextlib import suppress
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import damaged, dates, joined, share, texts, urls, words
from tests.support import GUARANI, ingest, numbered_posts, write
from ysyry import spelling
from ysyry.core import dates as dating
from ysyry.core.errors import InputError
from ysyry.core.urls import clean_url, domains_of, page_key, site_of
from ysyry.langid import load_wordlist
from ysyry.parallel import align, split_sentences
from ysyry.parallel.sentences import one_line
from ysyry.spelling import speller_files
from ysyry.spelling.pairs import read_pairs
from ysyry.spelling.rules import EDGE, Rule
from ysyry.storage.corpus import Corpus
from ysyry.storage.filters import Filters
from ysyry.storage.search.query import Query
from ysyry.storage.search.scanning import CorpusSearcher

ZONE = dating.load_zone(dating.HOME_ZONE)
SPELLINGS = [("mbae", "mba'e"), ("koa", "ko'a"), ("jhae", "ha'e"), ("jheta", "heta"), ("jhu", "hũ")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@share(6)
@given(st.lists(dates, min_size=1, max_size=3), st.sampled_from([None, "dmy", "mdy"]))
def test_a_date_is_read_or_explained_whatever_stands_beside_it(values, order):
    def read(column):
        times, problems = dating.read_times(pa.array(column), ZONE, order)
        assert {v for v, time in zip(column, times, strict=True) if not time.is_valid} == set(
            problems
        )
        # Those out of range are rejected by the next step.
        outside = dating.out_of_range(times).to_pylist()
        return [None if is_out else time.value for time, is_out in zip(times, outside, strict=True)]

    assert read(values) == [read([value])[0] for value in values]
    dating.evident_order(values)


@given(
    st.datetimes(datetime(1975, 1, 1), datetime(2068, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%y %I:%M:%S %p UTC", "%a %b %d %H:%M:%S +0000 %Y"]
    ),
)
def test_a_written_time_is_read_back(time, layout):
    assert dating.parse_time(time.strftime(layout), "dmy") == time.replace(microsecond=0)


@share(6)
@given(urls)
def test_an_address(url):
    cleaned = clean_url(url)
    assert (cleaned is None) == (site_of(url) is None) == (domains_of(url) == set())
    if cleaned:
        assert clean_url(cleaned) == cleaned
        assert page_key(cleaned) == page_key(url)
        assert site_of(url) in domains_of(url)


@pytest.fixture(scope="module")
def searcher(folder):
    ingest(folder / "corpus", numbered_posts(8), folder)
    return CorpusSearcher(Corpus(folder / "corpus"), 2**20)


@share(2)
@given(
    texts,
    st.booleans(),
    st.none() | dates,
    st.none() | damaged(b'[1700000000, "p1"]').map(lambda raw: urlsafe_b64encode(raw).decode()),
)
def test_any_query_is_answered_or_refused(searcher, text, exact, until, after):
    with suppress(InputError):
        page = searcher.page(Query(text, exact, filters=Filters(until=until), after=after), True)
        assert len(page.hits) <= page.total <= 8


@share(4)
@given(texts)
def test_cutting_sentences_loses_no_character_and_leaves_no_line_break(text):
    sentences = split_sentences(text)
    assert "".join(sentences).replace(" ", "") == one_line(text).replace(" ", "")
    assert all(sentence.splitlines() == [sentence.strip()] for sentence in sentences)


@given(st.lists(texts, max_size=6), st.lists(texts, max_size=6))
def test_alignment_places_every_sentence_once(guarani, spanish):
    links = align(guarani, spanish)
    assert sorted(i for link in links for i in link.guarani) == list(range(len(guarani)))
    assert sorted(j for link in links for j in link.spanish) == list(range(len(spanish)))
    assert all(0 <= link.score <= 1 for link in links)


@given(texts)
def test_restoring_spelling_keeps_the_lines_of_any_text(text):
    assert spelling.restore(f"{GUARANI[0]} {text}").count("\n") == text.count("\n")


letters = st.text("añ0 %#_/>!-'", max_size=3)


@given(letters.filter(bool), letters, letters, letters, st.booleans(), st.booleans())
def test_a_written_rule_is_read_back(old, new, left, right, is_first, is_last):
    rule = Rule(old, new, EDGE * is_first + left, right + EDGE * is_last)
    assert speller_files.parse_rule(speller_files.format_rule(rule)) == rule


@pytest.fixture(scope="module")
def saved_speller(folder):
    speller_files.save_speller(spelling.learn(SPELLINGS, language=None), folder / "sound")
    return folder / "sound"


@share(2)
@given(st.data(), words)
def test_a_damaged_speller_works_or_is_refused(folder, saved_speller, data, word):
    copy = shutil.copytree(saved_speller, folder / "damaged", dirs_exist_ok=True)
    path = data.draw(st.sampled_from(sorted(copy.iterdir())))
    write(path, data.draw(damaged(path.read_bytes())))
    with suppress(InputError):
        assert speller_files.load_speller(copy).normalize(f"jh{word}")


@share(2)
@given(joined([*'\n\n\r\t,;| "\0', "variant", "standard", "mbae", "ñe'ẽ", "12", "²"], 12))
def test_any_list_of_words_is_read_or_refused(folder, content):
    path = write(folder / "list.csv", content)
    with suppress(InputError):
        assert all(variant and standard for variant, standard in read_pairs(path))
    with suppress(InputError):
        assert load_wordlist(path).long_list
