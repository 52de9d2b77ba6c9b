import gzip
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import GUARANI, SPANISH, write
from ysyry.core.compiled import Strings
from ysyry.core.errors import InputError
from ysyry.langid.model_file import shipped_model
from ysyry.langid.tagger import STATES, as_sequence
from ysyry.langid.words import LANGUAGES
from ysyry.training.langid import read_reviewed, read_sources, read_tagged, tagger
from ysyry.training.langid.data import folds
from ysyry.training.langid.vocabulary import word_counts
from ysyry.training.langid.word_model import collapse, train_classifier

# The command, on less of wordfreq. The pool's processes run this file's top too.
SMALLER = """
from ysyry.app.cli import main
from ysyry.training.langid import vocabulary, word_model

del vocabulary.LISTED_LANGUAGES[4:]
word_model._LINES = [lines // 8 for lines in word_model._LINES]
if __name__ == "__main__":
    main()
"""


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


def snapshot(folder, reviews):
    (folder / "documents").mkdir(parents=True)
    pq.write_table(
        pa.table({"text": list(reviews), "reviewed_label": list(reviews.values())}),
        folder / "documents/train.parquet",
    )
    return folder


def test_the_command_trains_the_same_model_twice_and_learns_from_reviews(ysyry, data, tmp_path):
    for name in ("guarani", "other/posts", "tokens"):
        (tmp_path / "data" / name).mkdir(parents=True)
    for name in ("guarani/tatoeba.txt", "tokens/gua_spa_dev.txt"):
        (tmp_path / "data" / name).symlink_to(data / name)
    spanish = gzip.decompress((data / "other/xlm-t/spa.txt.gz").read_bytes())
    (tmp_path / "data/other/posts/spa.txt").write_bytes(spanish)
    (tmp_path / "data/guarani/empty.txt").touch()
    invented = "Qué zurblex tu zurblex"
    reviews = {f"{GUARANI[n % 4]} zurblex {n}": "jopara" for n in range(40)}
    snapshot(tmp_path / "snapshot", reviews | {SPANISH: "other", "sin revisar": None})

    command = [sys.executable, write(tmp_path / "smaller.py", SMALLER), "train", "langid", "data"]
    for output in ("mine", "again"):
        options = ["--reviewed", "snapshot", "--seed", "7", "-o", output]
        subprocess.run([*command, *options], cwd=tmp_path, check=True)
    stdin = f"{GUARANI[0]}\n{SPANISH}\n{invented}"
    rows = ysyry.json("identify", "--tokens", "--model", "mine", "--wordlist", "mine", stdin=stdin)

    assert [row["keep"] for row in rows] == [True, False, True]
    assert not ysyry.json("identify", stdin=invented)[0]["keep"]
    assert rows[0]["list_words"] > 0
    assert [row["tokens"][1]["tag"] for row in rows[:2]] == ["gn", "es"]
    for name in ("model.npz", "wordlist.csv"):
        assert (tmp_path / "mine" / name).read_bytes() == (tmp_path / "again" / name).read_bytes()


@pytest.mark.parametrize(
    ("reviews", "message"), [({"a": "guarani"}, "'guarani'"), ({"a": None}, "no reviewed label")]
)
def test_bad_reviews_are_explained(tmp_path, reviews, message):
    with pytest.raises(InputError, match=message):
        read_reviewed(snapshot(tmp_path, reviews))


def test_the_compiled_tagger_agrees_with_crfsuite(data, tmp_path):
    model = shipped_model()
    sentences = read_tagged(data)
    described = [tagger.describe(s, model.words, model.capitals) for s in sentences[:400]]
    field = tagger.train_field(described[:200], tmp_path / "field")
    ours = tagger.compiled(field)
    for sentence, (features, _) in zip(sentences[200:400], described[200:], strict=True):
        states = ours.states(model.words, model.capitals, as_sequence(Strings.of(sentence.tokens)))
        assert [STATES[state] for state in states] == field.tag(features)


def test_a_folder_without_training_text_is_explained(ysyry):
    assert "guarani/NAME.txt" in ysyry("train", "langid", ".", status=1).stderr
