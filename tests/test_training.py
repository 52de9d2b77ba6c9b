import gzip

import numpy as np
import pytest

from tests.support import GUARANI, SPANISH
from ysyry.core.compiled import Strings
from ysyry.langid.words import LANGUAGES
from ysyry.training.langid import read_sources
from ysyry.training.langid.data import folds
from ysyry.training.langid.vocabulary import word_counts
from ysyry.training.langid.word_model import collapse, train_classifier


@pytest.fixture(scope="module")
def sources(data):
    return read_sources(data)


def test_the_batch_scorer_agrees_with_fasttext(sources):
    by_language = [{} for _ in LANGUAGES]
    for source in sources:
        if source.collection in ("tatoeba", "tweetlid"):
            by_language[source.language].update(word_counts(source)[0])
    classifier = train_classifier(by_language, seed=0)
    unseen = [s for s in sources if s.collection in ("josa", "multilexnorm")]
    words = [word for source in unseen for word in word_counts(source)[0]]
    assert len(words) > 30_000

    logits, _ = collapse(classifier).logits(Strings.of(words))
    ours = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
    names, scores = classifier.predict(words, k=-1, threshold=-1.0)
    theirs = np.array(
        [
            [s[list(n).index(f"__label__{x}")] for x in LANGUAGES]
            for n, s in zip(names, scores, strict=True)
        ]
    )

    assert theirs.std(axis=0).min() > 0.05
    assert np.abs(ours - theirs).max() < 0.002


def test_folds_hold_out_whole_files_and_every_line_once(sources):
    assert not any(s.collection.startswith(("bible", "flores")) for s in sources)
    seen = 0
    for training, validation in folds(sources, 4):
        files = [
            {(s.collection, s.code) for s in side if s.collection == "xlm-t"}
            for side in (training, validation)
        ]
        assert files[0].isdisjoint(files[1])
        posts = [
            {line for s in side if s.code == "grn" for line in s.lines}
            for side in (training, validation)
        ]
        assert posts[0].isdisjoint(posts[1])
        seen += sum(len(source.lines) for source in validation)
    assert seen == sum(len(source.lines) for source in sources)


def test_the_command_trains_a_model_that_the_other_commands_take(ysyry, data, tmp_path):
    for name in ("guarani", "other/posts"):
        (tmp_path / "data" / name).mkdir(parents=True)
    (tmp_path / "data/guarani/short.txt").symlink_to(data / "guarani/tatoeba.txt")
    spanish = gzip.decompress((data / "other/xlm-t/spa.txt.gz").read_bytes())
    (tmp_path / "data/other/posts/spa.txt").write_bytes(spanish)

    ysyry("train", "langid", "data", "--output", "mine")
    rows = ysyry.json(
        "identify", "--model", "mine", "--wordlist", "mine", stdin=f"{GUARANI[0]}\n{SPANISH}"
    )

    assert [row["keep"] for row in rows] == [True, False]
    assert rows[0]["list_words"] > 0


def test_a_folder_without_training_text_is_explained(ysyry):
    assert "guarani/NAME.txt" in ysyry("train", "langid", ".", status=1).stderr
