import numpy as np
import pytest

from tests.support import SHARED, unavailable, write
from ysyry.core.errors import InputError
from ysyry.langid import LanguageFilter, WordList, load_wordlist
from ysyry.langid.wordlist import shipped_wordlist

WORDS = WordList(
    {
        "ha": 99,
        "nde": 27,
        "mba'e": 11,
        "hag̃ua": 10,
        "heta": 9,
        "hetã": 8,
        "ary": 7,
        "ara": 7,
        "guasu": 7,
    }
)


def judge(text, is_local, wordlist=WORDS, mode="wordlist"):
    [row] = LanguageFilter(mode, wordlist=wordlist).judge([text], np.array([is_local])).to_pylist()
    return row


@pytest.fixture
def published(data):
    return load_wordlist(data / "thesis/gn_frequent_words.csv")


def test_long_and_short_lists():
    assert "ha" not in WORDS.long_list
    assert len(WORDS.long_list) == 8
    assert WORDS.short_list == ["nde", "mba'e"]


@pytest.mark.parametrize(
    ("text", "when_local", "when_global"),
    [
        ("hola ha chau", None, None),
        ("hola nde", "C", None),
        ("nde nde NDE nde", "C", None),
        ("nde mba'e", "B", None),
        ("nde mba'e heta", "A", "C"),
        ("nde mba'e heta hag̃ua", "A", "A"),
        ("hola Ary", None, None),
        ("ára ára", None, None),
        ("guasú", None, None),
        ("ary ara", "B", None),
        ("guasu nde", "B", None),
        ("ary ara guasu", "A", "C"),
        ("@nde #heta http://a.example/mba'e", None, None),
    ],
)
def test_the_rules(text, when_local, when_global):
    for is_local, category in ((True, when_local), (False, when_global)):
        row = judge(text, is_local)
        assert (row["category"], row["keep"]) == (category, category is not None)


@pytest.mark.parametrize(
    ("text", "count"),
    [("mbae MBA´E mba’é", 1), ("hagua haĝua haguã", 1), ("heta hetã", 2), ("arã", 0), ("ndeve", 0)],
)
def test_which_spellings_are_the_same_word(text, count):
    assert judge(text, True)["list_words"] == count


def test_by_default_the_list_adds_its_a_and_b_to_what_the_model_keeps():
    spanish = WordList({"feria": 20, "libro": 20})
    both, one = "la feria del libro", "la feria del barrio"
    assert judge(both, True, spanish, "both")["label"] == "jopara"
    assert not judge(both, True, spanish, "model")["keep"]
    assert not judge(one, True, spanish, "both")["keep"]
    assert judge(one, True, spanish, "wordlist")["keep"]
    assert judge("Rohechaga'u che irũ", False, spanish, "both")["keep"]
    assert not judge("Rohechaga'u che irũ", False, spanish, "wordlist")["keep"]


def test_the_published_list_has_the_sizes_that_the_thesis_gives(published):
    assert (len(published.long_list), len(published.short_list)) == (314, 48)
    assert not any("\u200e" in word for word in published.long_list)
    assert judge("g̃uarã ko'ág̃a Roma-pe", True, published)["list_words"] == 3


def test_the_examples_of_table_3_6(published):
    paper = SHARED / "papers/giossa-gongora-2021-guarani.txt"
    if not paper.exists():
        unavailable("the thesis is not in ../shared/papers")
    table = paper.read_text("utf-8").split("Cat.\tTweet\n")[1].split("\n\n")[0]
    examples = [line.split("\t") for line in table.splitlines()]
    assert len(examples) == 23
    # The table does not say where a tweet came from, so either place may explain it.
    unexplained = {
        row: judge(text, True, published)
        for row, (category, text) in enumerate(examples, start=1)
        if category not in [judge(text, local, published)["category"] for local in (True, False)]
    }
    # The table files these under C against the thesis's own rules: two have two words of the list,
    # and one has only a noisy word.
    assert {row: (v["list_words"], v["category"]) for row, v in unexplained.items()} == {
        15: (2, "B"),
        17: (2, "B"),
        23: (1, None),
    }


def test_the_shipped_list_is_guarani_and_not_other_languages():
    words = shipped_wordlist()
    assert len(words.long_list) == 314
    assert 48 <= len(words.short_list) <= 52
    assert {"ary", "ára", "guasu", "mba'e"} <= set(words.long_list)
    assert {"táva", "rire", "lorenzo", "che", "ore"}.isdisjoint(words.long_list)


@pytest.mark.parametrize(
    "content",
    [
        "nde,12\nheta,3\n",
        "\ufeffPalabras\r\npalabra;n\r\n\r\nnde;12\r\nheta;3;\r\n",
        'nde\t12\n"heta"\t3',
    ],
)
def test_a_list_as_people_save_it(tmp_path, content):
    words = load_wordlist(write(tmp_path / "list.csv", content))
    assert (words.long_list, words.short_list) == (["nde", "heta"], ["nde"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"nde,1\nheta,x\n", "line 2"),
        (b"nde,1\n\xf1ande,2\n", "line 2: not UTF-8"),
        (b"", "no word"),
        (b"nde,n/a\nheta,3\n", "line 1"),
        (b"nde\nheta,3\n", "line 2"),
    ],
)
def test_a_bad_list_is_explained(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_wordlist(write(tmp_path / "list.csv", content))
