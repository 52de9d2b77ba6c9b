"""Articles through the embedded runner: pairs, sentence pairs, and what changes them."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from benchmarks.news_sites import spl_articles
from tests.stories import STORIES, article, line_pairs, story
from tests.support import GUARANI, ingest, jsonl, stored, write
from ysyry.langid import LanguageFilter
from ysyry.parallel import pairing
from ysyry.parallel.date_hour import by_date_hour
from ysyry.storage.corpus import Corpus
from ysyry.storage.news import listed_pairs
from ysyry.stream_processors import reach
from ysyry.stream_processors.pairing import Pairer
from ysyry.stream_processors.reprocess import reprocess

pytestmark = pytest.mark.usefixtures("forked")

TABLES = ("articles", "article_pairs", "sentence_pairs", "documents")


@pytest.fixture
def add(ysyry):
    return lambda *records: ingest(ysyry.corpus, records, ysyry.folder)


def outcome(location):
    """As {(Guaraní story, Spanish story): method or reason}."""
    return {
        tuple(
            row[side] and row[side].rpartition("/")[2] for side in ("guarani_id", "spanish_id")
        ): (row["method"] or row["reason"])
        for row in stored(location, "article_pairs")
    }


def sentences(location):
    return {(row["guarani"], row["spanish"]) for row in stored(location, "sentence_pairs")}


@pytest.mark.parametrize(
    ("guarani", "spanish", "expected"),
    [
        ([1454, 1757], [1727, 1434], [1, 0]),
        ([1454], [1434, 1727], "unequal_counts"),
        ([1430, 1440], [1434, 1727], "same_nearest"),
        ([0, 0], [0, 0], "same_nearest"),
    ],
)
def test_the_date_hour_rule(guarani, spanish, expected):
    assert by_date_hour(guarani, spanish) == expected


def test_content_corrects_the_clock_and_settles_its_doubts(ysyry, add):
    add(
        article("bridge", "gn", "2024-03-05 09:00"),
        article("vaccine", "es", "2024-03-05 09:10"),
        article("vaccine", "gn", "2024-03-05 17:00"),
        article("bridge", "es", "2024-03-05 17:10"),
        article("library", "es", "2024-03-06 18:00"),
        article("library", "gn", "2024-03-07 08:00"),
        article("drought", "es", "2024-03-20 08:00"),
        article("drought", "gn", "2024-03-20 23:30"),
    )
    assert outcome(ysyry.corpus) == {
        ("bridge", "bridge"): "content",
        ("vaccine", "vaccine"): "content",
        ("library", "library"): "content",
        # Another day in UTC, but not in Asunción.
        ("drought", "drought"): "date_hour",
    }
    assert sentences(ysyry.corpus) == line_pairs(*STORIES)
    assert [row["title"] for row in stored(ysyry.corpus)] == [
        story(name, "gn")[0] for name in sorted(STORIES)
    ]


def test_what_is_not_clear_is_left_for_review(ysyry, add):
    add(
        article("bridge", "gn"),
        article("vaccine", "es"),
        article("library", "gn", "2024-05-05 10:00"),
        article("library", "es", "2024-05-05 10:00"),
        article("library", "es", "2024-05-05 11:00", url="https://diario.example/es/copy"),
        article("drought", "gn", None),
        article("drought", "es", url="https://otro.example/es/elsewhere"),
    )
    assert outcome(ysyry.corpus) == {
        ("bridge", None): "content_differs",
        (None, "vaccine"): "content_differs",
        ("library", None): "unequal_counts",
        (None, "library"): "unequal_counts",
        (None, "copy"): "unequal_counts",
        ("drought", None): "no_date",
        (None, "elsewhere"): "unequal_counts",
    }
    assert not sentences(ysyry.corpus)
    listed = {row["article_title"]: row for row in ysyry.json("pairs", "--review")}
    assert listed[story("bridge", "gn")[0]]["suggestion_title"] == story("vaccine", "es")[0]


def test_links_reach_across_time_but_are_checked(ysyry, add):
    add(
        article("bridge", "gn", None, translation_url="http://www.diario.example/es/bridge/#top"),
        article("bridge", "es", "2019-01-01"),
        article("vaccine", "gn", "2024-09-01", id="v"),
        article("vaccine", "es", None, translations=["missing", "v"]),
        article("library", "gn", None, translations=["https://diario.example/es/drought"]),
        article("drought", "es", None),
    )
    assert outcome(ysyry.corpus) == {
        ("bridge", "bridge"): "link",
        ("v", "vaccine"): "link",
        ("library", None): "content_differs",
        (None, "drought"): "content_differs",
    }


def test_a_late_edited_or_forgotten_article_withdraws_its_sentences(ysyry, add):
    add(article("bridge", "gn"))
    assert outcome(ysyry.corpus) == {("bridge", None): "unequal_counts"}
    add(article("bridge", "es"))
    assert sentences(ysyry.corpus) == line_pairs("bridge")

    shortened = "\n".join(story("bridge", "es")[1:3])
    add(article("bridge", "es", body=shortened, updated_at="2024-03-06"))
    assert len(sentences(ysyry.corpus)) == 3
    add(article("bridge", "es"))
    assert len(sentences(ysyry.corpus)) == 3

    assert "removed articles 1" in ysyry("forget", "https://diario.example/es/bridge").stdout
    add(article("bridge", "es", updated_at="2024-04-01"))
    assert outcome(ysyry.corpus) == {("bridge", None): "unequal_counts"}
    assert not sentences(ysyry.corpus)
    ysyry("forget", "https://diario.example/gn/bridge")
    assert not any(stored(ysyry.corpus, table) for table in TABLES)


@pytest.mark.parametrize("step", [1, -1])
def test_an_edit_into_spanish_is_no_document_in_either_order(ysyry, add, step):
    edit = article("bridge", "es", updated_at="2024-03-06", url="https://diario.example/gn/bridge")
    for record in [article("bridge", "gn"), edit][::step]:
        add(record)
    assert not stored(ysyry.corpus)
    assert [row["language"] for row in stored(ysyry.corpus, "articles")] == ["es"]


def test_languages(ysyry, add):
    english = "The city council will open a new library for the children of the town next week."
    tally = add(
        article("bridge", "es", language="gn"),
        article(
            "library", "es", title="Festival “Rohayhu che retã, ñande ñe'ẽ porã”", body="Es hoy."
        ),
        article("vaccine", "gn", title="A new library", body=english),
        article("drought", "gn", lang="gn-PY"),
        {"text": GUARANI[0], "lang": "es", "site": "not an article"},
    )
    assert (tally.kept, tally.dropped) == (3, {"not_guarani": 2})
    assert [row["language"] for row in stored(ysyry.corpus, "articles")] == ["es", "gn"]
    assert len(stored(ysyry.corpus)) == 2


def test_the_site_option(ysyry):
    untitled = [
        {"body": " ".join(story("bridge", code)), "date": "2024-03-05"} for code in ("gn", "es")
    ]
    assert "1 article pairs" in ysyry("ingest", "--site", "radio", stdin=jsonl(untitled)).stdout
    assert ysyry.json("pairs")[0]["site"] == "radio"
    titled = jsonl([article("bridge", "gn"), article("bridge", "es")])
    [tally] = ysyry.json("ingest", "--site", "none", "--corpus", "plain", stdin=titled)
    assert (tally["kept"], tally["dropped"]) == (1, 1)
    assert not (ysyry.folder / "plain" / "articles").exists()


def test_search_and_export(ysyry, add, search_url):
    add({"id": "post", "text": "Ko puente iporãiterei, jaha jahecha"})
    ysyry("indexer", "--once", "--elasticsearch", search_url)
    add(*(article(name, code) for name in STORIES for code in ("gn", "es")))
    add(article("library", "es", body="Cerrada.", updated_at="2024-03-06"))
    ysyry("indexer", "--once", "--elasticsearch", search_url)

    def found(*query):
        hits = ysyry.json("search", *query)
        assert hits == ysyry.json("search", *query, "--elasticsearch", search_url)
        return hits

    [hit] = found("costara")
    assert (hit["guarani"], hit["spanish"]) in line_pairs("bridge")
    assert found("hepyta", "--kind", "sentence_pair") == [hit]
    assert Counter(hit["kind"] for hit in found("puente")) == {"document": 2, "sentence_pair": 2}
    assert len(found("Oñemopu'ãta", "--exact", "--kind", "document")) == 1
    assert found("estudiantes") == []

    ysyry("export", "snapshot")
    exported = 0
    for split in ("train", "validation", "test"):
        documents, pairs = (
            pq.read_table(ysyry.folder / "snapshot" / kind / f"{split}.parquet").to_pydict()
            for kind in ("documents", "sentence_pairs")
        )
        assert set(pairs["guarani_id"]) <= set(documents["id"])
        exported += len(pairs["id"])
    assert exported == len(sentences(ysyry.corpus)) >= 10


def test_a_line_left_in_spanish_is_not_exported(ysyry, add):
    left = story("bridge", "es")[3]
    add(
        article("bridge", "es"), article("bridge", "gn", body=f"{story('bridge', 'gn')[1]}\n{left}")
    )
    labels = {row["guarani"]: row["label"] for row in stored(ysyry.corpus, "sentence_pairs")}
    assert labels[left] == "other"
    assert "left out: not_guarani 1" in ysyry("export", "snapshot").stdout


@pytest.mark.parametrize("step", ["_pair", "_align"])
def test_the_next_writer_finishes_what_a_killed_one_left(ysyry, add, monkeypatch, step):
    add(article("bridge", "gn"), article("bridge", "es"))
    with monkeypatch.context() as patch:
        patch.setattr(Pairer, step, lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            add(
                {"id": "https://diario.example/gn/bridge", "deleted": True},
                *(article("library", code, "2020-01-01") for code in ("gn", "es")),
            )
    add({"text": GUARANI[0]})
    assert sentences(ysyry.corpus) == line_pairs("library")


def test_reprocess_renews_what_another_aligner_made(ysyry, add):
    add(article("bridge", "gn"), article("bridge", "es"))
    expected = [stored(ysyry.corpus, table) for table in TABLES]
    corpus = Corpus(ysyry.corpus)
    for table in corpus.news()[:2]:
        table._delta.update(new_values={"model": "older", "score": 0.5})
    corpus.news().article_pairs._delta.update(new_values={"content_digest": 1})
    reprocess(Corpus(ysyry.corpus), LanguageFilter())
    assert [stored(ysyry.corpus, table) for table in TABLES] == expected


def test_a_day_past_the_limit_is_left_alone(ysyry, add, monkeypatch):
    monkeypatch.setattr(pairing, "MOST_A_DAY", 3)
    add(*(article(name, code) for name in STORIES for code in ("gn", "es")))
    assert set(outcome(ysyry.corpus).values()) == {"too_many"}


def test_the_public_news(ysyry, data):
    ysyry("ingest", *(data / "news").glob("spl.articles.*"), "--site", "spl.gov.py")
    pairs = ysyry.json("pairs")
    assert len(pairs) >= 970
    for name in ("SEDECO oguenohẽ", "CONES oikuaauka"):
        [pair] = [pair for pair in pairs if pair["guarani_title"].startswith(name)]
        assert pair["spanish_title"].split()[0] == name.split()[0]
        assert pair["method"] == "content"


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_arrival_and_any_number_of_writers(data, tmp_path, monkeypatch, seed):
    generator = random.Random(seed)
    articles = spl_articles(data)
    records = [
        record | {"id": f"{code}{number}"}
        for code in articles
        for number, record in enumerate(articles[code][100 * seed : 100 * seed + 250])
    ]
    for record in records:
        month, day, rest = record.pop("published_raw").removeprefix("Publicado: ").split("/")
        record["published"] = f"20{rest[:2]}-{month}-{day} {rest[3:]}"
    for record in generator.sample(records, 40):
        record["translations"] = [other["id"] for other in generator.sample(records, 2)]
    for record in generator.sample(records, 30):
        other = generator.choice(records)
        changed = generator.choice(["published", "body", "translations"])
        records.append(record | {changed: other.get(changed), "updated_at": "2025-01-01"})
        records[-1]["body"] += " ."
    records += [{"id": r["id"], "deleted": True} for r in generator.sample(records, 15)]
    ingest(tmp_path / "whole", records, tmp_path)

    monkeypatch.setattr(reach, "_SLAB_ARTICLES", 50)
    generator.shuffle(records)
    parts = [records[:-24:2], records[1:-24:2], *([record] for record in records[-24:])]

    def write_part(number):
        (scratch := tmp_path / str(number)).mkdir()
        ingest(tmp_path / "parts", parts[number], scratch)

    with ThreadPoolExecutor(1 + seed) as pool:
        list(pool.map(write_part, range(len(parts))))
    for table in TABLES:
        assert stored(tmp_path / "parts", table) == stored(tmp_path / "whole", table)
    assert len(listed_pairs(Corpus(tmp_path / "parts").news(), for_review=False)) > 180


def test_articles_from_a_spreadsheet(ysyry):
    rows = [f'{lines[0]};"{" ".join(lines[1:])}";25/03/2024 10:00' for lines in STORIES["bridge"]]
    write(ysyry.folder / "notas.csv", "\r\n".join(["Título;Texto;Fecha", *rows]))
    ysyry("ingest", "notas.csv")
    assert sentences(ysyry.corpus) == line_pairs("bridge")
