"""The words here are model-written."""

import math
import random
import shutil
import subprocess

import pytest

from tests.support import unavailable, write
from ysyry import spelling
from ysyry.core.errors import InputError
from ysyry.spelling import learn
from ysyry.spelling.beam import beginnings_of, search
from ysyry.spelling.letters import LetterModel
from ysyry.spelling.rules import EDGE, Rule, RuleSet
from ysyry.spelling.speller_files import format_rule, parse_rule
from ysyry.spelling.standard import detect_language, listed_words
from ysyry.spelling.substrings import candidates

PAIRS = [
    *[("cantava", "cantaba"), ("mirava", "miraba"), ("andava", "andaba"), ("quando", "cuando")],
    *[(word, word) for word in "vino verde nuevo que quien vaca".split()],
]
SETTINGS = [
    {"method": "memorise"},
    {"method": "inductive"},
    {"method": "inductive", "rules_only": True, "tolerance": 0.3},
    {"method": "substring"},
    {"method": "substring", "rules_per_word": 2, "rules_only": True},
    {"method": "substring", "rules_per_word": 2, "sequential": True},
    {"method": "substring", "rules_per_word": 2, "minimal": False},
    {"method": "substring", "post_filter": False},
    {"method": "substring", "post_filter": False, "sequential": True},
    {"method": "substring", "post_filter": False, "minimal": False},
    {"method": "combined"},
]


def test_memorising_keeps_the_commonest_form():
    speller = learn([("a", "ha"), ("a", "a"), ("a", "a"), ("ai", "hay"), ("", ",")], "memorise")
    assert [speller.normalize(word) for word in ("a", "ai", "aire", "")] == ["a", "hay", "aire", ""]


def test_counter_examples_add_the_least_context():
    assert learn({"mirava": "miraba"}, "inductive").rules.rules == (Rule("v", "b"),)
    speller = learn({"mirava": "miraba", "vaca": "vaca"}, "inductive")
    assert speller.rules.rules == (Rule("v", "b", "a"),)


@pytest.mark.parametrize("method", ["inductive", "combined"])
def test_rules_reach_unseen_words(method):
    speller = learn(PAIRS, method)
    words = ["soñava", "quatro", "vela", "queso", "12", "", "x" * 100_000]
    assert list(map(speller.normalize, words)) == ["soñaba", "cuatro", *words[2:]]
    assert speller.normalize_text(" ¡soñava,  @mirava!") == " ¡soñaba,  @mirava!"


def test_letters_are_smoothed_from_the_shortest_history_up():
    alone = (1 - 0.8 + 0.8 * 2 * 0.01) / 2
    first = 0.2 + 0.8 * alone
    assert LetterModel.of(["ẽ"]).look("ẽ") == pytest.approx(math.log(first * (0.2 + 0.8 * first)))
    assert LetterModel.of([]).look("ab") == pytest.approx(3 * math.log(0.01))


def test_a_rare_edit_is_followed_only_towards_a_known_word():
    edits = [{"h": -1, "": -1, "j": -7, "g": -7}, {"a": 0, "ha": -2}]
    found = search(edits, beginnings_of(["ja"]), LetterModel.of([]))
    assert set(found) == {"ja", "ha", "a", "hha", "jha"}
    assert found["ha"] == pytest.approx(-1 + 0.5 * 3 * math.log(0.01))


def test_few_pairs_change_only_what_a_rule_covers():
    speller = learn({"mirava": "miraba", "vaca": "vaca"})
    assert speller.normalize_text("Mirava Soñava uva vino") == "Miraba Soñaba uva vino"


def test_the_post_filter_takes_the_commonest_candidate():
    speller = learn(PAIRS, "substring", standard=["lavaba lavaba labava", "cava cava caba"])
    assert [speller.normalize(w) for w in ("lavava", "cava", "tava")] == ["lavaba", "cava", "tava"]
    assert learn(PAIRS, "substring", post_filter=False).normalize("tava") == "taba"
    assert learn(PAIRS, "substring", min_count=2).rules.rules == (Rule("v", "b", "a", "a"),)
    assert learn(PAIRS, "substring", min_count=2, minimal=False).rules.rules == (
        Rule("ava", "aba"),
    )


def test_rules_feed_one_another_only_in_sequence():
    rules = RuleSet([Rule("a", "b"), Rule("b", "c")])
    assert (rules.rewrite("ab"), rules.rewrite_in_turn("ab")) == ("bc", "cc")
    assert candidates("ab", rules, 1, sequential=False) == {"ab", "bb", "ac"}
    assert candidates("ab", rules, 2, sequential=False) == {"ab", "bb", "ac", "bc"}
    assert candidates("ab", rules, 2, sequential=True) == {"ab", "bb", "ac", "bc", "cb"}


def test_scores_count_distinct_changed_words():
    gold = [("a", "b"), ("a", "b"), ("c", "d"), ("e", "f"), ("g", "h"), ("i", "i"), (",", ";")]
    made = {"a": "b", "i": "j"}
    assert spelling.score(lambda w: made.get(w, w), gold) == pytest.approx((50, 25, 100 / 3))


def test_the_standard_language_is_recognised():
    assert detect_language(list(listed_words("es"))[500:700]) == "es"
    assert detect_language([f"mba'e{'x' * n}" for n in range(200)]) is None


def test_the_combination_beats_each_method(data):
    pairs = spelling.read_pairs(data / "spelling/post-scriptum17.train.tsv")
    scores = {
        method: spelling.score(learn(pairs[:3000], method).normalize, pairs[-1000:]).f
        for method in ("memorise", "substring", "inductive", "combined")
    }
    assert scores["memorise"] < min(scores["substring"], scores["inductive"])
    assert scores["combined"] > max(scores["substring"], scores["inductive"]) + 10


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        ([], {}, "no pairs"),
        ([("a", "b"), "ab"], {}, "pair 2"),
        (PAIRS, {"method": "neural"}, "one of"),
        (PAIRS, {"sequential": True}, "no setting sequential"),
        (PAIRS, {"method": "substring", "rules_per_word": 9}, "from 1 to 3"),
        (PAIRS, {"language": "gn"}, "no word list"),
    ],
)
def test_bad_requests(pairs, options, message):
    with pytest.raises(InputError, match=message):
        learn(pairs, **options)


def test_pairs_from_sentences():
    variant = ["Agora vmd dize assi.", "quando vino el onbre, dixo", ""]
    standard = ["Ahora usted dice así", "el hombre dijo entonces cuando vino", "sí"]
    assert spelling.extract_pairs(variant, standard) == [
        *[("Agora", "Ahora"), ("vmd", "usted"), ("dize", "dice"), ("assi", "así")],
        *[("quando", "cuando"), ("vino", "vino"), ("el", "el"), ("onbre", "hombre")],
        ("dixo", "dijo"),
    ]
    verbs = ["come", "bebe", "mira"]
    loose = spelling.extract_pairs(
        [f"vmd {v}" for v in verbs],
        [f"ya {verbs[0]} usted", *[f"{v} hoy usted" for v in verbs[1:]]],
    )
    assert loose.count(("vmd", "usted")) == 3
    with pytest.raises(InputError, match=r"3 lines and .* 2"):
        spelling.extract_pairs(variant, standard[:2])
    with pytest.raises(InputError, match="line 1 has over"):
        spelling.extract_pairs(["a " * 1001], ["a"])


@pytest.mark.parametrize(
    "content",
    [
        "assi\tasí\nvm\tVM\n",
        "\ufeffVariante;Estándar\r\nassi;así\r\n;\r\nvm;VM\r\n",
        'Mis palabras,\n"assi", "asi\u0301",\n\nvm,VM,',
        "assi así\nvm   VM\n",
        "Lista\nnota\tstandard\tvariant\nx\tasí\tassi\n\tVM\tvm\n",
        "assi\tasí\nvm\tVM\nque\t\n",
    ],
)
def test_lists_as_people_save_them(tmp_path, content):
    assert spelling.read_pairs(write(tmp_path / "p", content)) == [("assi", "así"), ("vm", "VM")]


@pytest.mark.parametrize("row", ["solo", "a\tb\tc"])
def test_a_bad_row_is_named(tmp_path, row):
    with pytest.raises(InputError, match="line 2"):
        spelling.read_pairs(write(tmp_path / "p", f"\n{row}\nassi\tasí\nvm\tVM\n"))


def test_the_syntax_of_rules():
    assert parse_rule("v -> b / a _ a #  ! past") == Rule("v", "b", "a", "a" + EDGE)
    assert parse_rule("0 -> h / # _ on") == Rule("o", "ho", EDGE, "n")
    for rule in (Rule("0", "", EDGE + "#", "_ "), Rule("-", ">%", "!", "/" + EDGE), Rule("a", "0")):
        assert parse_rule(format_rule(rule)) == rule


def awkward_words():
    """Random pairs whose rules overlap, written in what foma and the rules' file use as syntax."""
    chance = random.Random(1)
    letters = [*'aaaabbbs0%;"#!?_{ñ', "g̃"]

    def respelt(word):
        word = word.replace("ab", "b").replace("s", "ss", 1).replace("%", ";").replace("ña", "g̃a")
        return word + "0" if chance.random() < 0.1 else word

    words = ["".join(chance.choices(letters, k=chance.randint(1, 5))) for _ in range(400)]
    return [(word, respelt(word)) for word in words[:50]], words, list(map(respelt, words))


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda s: "-".join(map(str, s.items())))
def test_foma_and_a_saved_copy_give_the_same_words(tmp_path, settings):
    if not shutil.which("foma"):
        unavailable("foma is not installed")
    pairs, words, standard = awkward_words()
    speller = learn(pairs, standard=standard, **settings)
    expected = list(map(speller.normalize, words))
    assert expected != words
    spelling.save_speller(speller, tmp_path)
    assert list(map(spelling.load_speller(tmp_path).normalize, words)) == expected
    write(tmp_path / "s.foma", spelling.to_foma(speller, words if speller.weights else ()))
    options = {"cwd": tmp_path, "check": True, "capture_output": True, "encoding": "utf-8"}
    subprocess.run(["foma", "-l", "s.foma", "-e", "save stack s.bin", "-s"], **options)
    found = subprocess.run(["flookup", "-ix", "s.bin"], input="\n".join(words) + "\n", **options)
    assert found.stdout.split() == expected


def test_training_editing_and_spelling(ysyry):
    write(ysyry.folder / "pairs.tsv", "".join(f"{a}\t{b}\n" for a, b in PAIRS))
    write(ysyry.folder / "test.tsv", "soñava\tsoñaba\nmirava\tmiraba\n")
    train = ("train", "spelling", "pairs.tsv", "--method", "inductive")
    table = ysyry(*train, "--test", "test.tsv").stdout.splitlines()
    assert table[1].split() == ["memorise", "100.0", "50.0", "66.7"]
    assert table[2].split() == ["inductive", "100.0", "100.0", "100.0"]
    rules = ysyry.folder / "spelling-model/rules.txt"
    write(rules, rules.read_text("utf-8") + "x -> j / i _\n")
    assert "--force" in ysyry(*train, status=1).stderr
    assert ysyry("spell", "--model", rules.parent, stdin="dixo: soñava").stdout == "dijo: soñaba\n"
    script = ysyry("spell", "--model", rules.parent, "--foma").stdout
    assert script == spelling.to_foma(spelling.load_speller(rules.parent))
    assert script != (rules.parent / "speller.foma").read_text("utf-8")
    write(rules, "! mine\nx => j\n")
    with pytest.raises(InputError, match=r"rules\.txt, line 2"):
        spelling.load_speller(rules.parent)
