import random
import subprocess
import sys
import unicodedata

import pyarrow as pa
import pytest

from ysyry.core import compiled, orthography, tokens
from ysyry.core.compiled import Strings
from ysyry.core.keys import text_keys
from ysyry.core.tokens import split

PUSOS = ["mba'e", "mba’e", "mba´e", "mbaʼe", "mbaꞌe", "mba`e", "mba‘e", "mba\x92e"]
NASAL_G = ["hag̃ua", "haĝua", "hag̃\u200eua", "ha\u200eĝua", "hag\u00ad\u0303ua"]
NASAL_A = [
    unicodedata.normalize(f, w)
    for w in ("iporã", "iporâ", "iporä", "iporā")
    for f in ("NFC", "NFD")
]


def keys(texts, **options):
    return text_keys(texts, **options).to_pylist()


@pytest.mark.parametrize(
    ("group", "key"), [(PUSOS, "mbae"), (NASAL_G, "hagua"), (NASAL_A, "ipora")]
)
def test_a_group_of_spellings_is_one_token_and_one_key(group, key):
    assert [split(word) for word in group] == [[(word, "word")] for word in group]
    assert set(keys([*group, *map(str.upper, group), key])) == {key}
    assert len(set(orthography.spelling_keys(Strings.of(group)).to_list())) == 1


def test_exact_keys_keep_what_a_reader_can_see():
    assert len(set(keys(PUSOS, exact=True))) == 1
    assert len(set(keys(["iporã", "ipora\u0303", "ipo\u200brã"], exact=True))) == 1
    assert len(set(keys(["mba'e", "mbae", "Mba'e", "mba'é", "iporã", "iporâ"], exact=True))) == 6


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'mba'e' he'i", "':punctuation mba'e:word ':punctuation he'i:word"),
        ("@ana_9 #Ko'ẽ 2020-pe", "@ana_9:handle #Ko'ẽ:hashtag 2020-pe:number"),
        ("Luque-pe -ha", "Luque-pe:word -:punctuation ha:word"),
        (
            "https://a.example/mba'e?x=1, ko",
            "https://a.example/mba'e?x=1:link ,:punctuation ko:word",
        ),
        ("www.a.py t.co/Ab abc.com.py", "www.a.py:link t.co/Ab:link abc.com.py:link"),
        ("ana.b@correo.py", "ana.b@correo.py:link"),
        ("locales.El", "locales:word .:punctuation El:word"),
        ("ko👍🏽🇵🇾🇦🇷👩‍👧❤️", "ko:word 👍🏽:emoji 🇵🇾:emoji 🇦🇷:emoji 👩‍👧:emoji ❤️:emoji"),
        ("Aguyje\x96ndéve\x03\u2028", "Aguyje:word ndéve:word"),
        ("@ #", "@:punctuation #:punctuation"),
        ("", ""),
    ],
)
def test_tokens(text, expected):
    assert " ".join(f"{token}:{kind}" for token, kind in split(text)) == expected


def test_forms_stay_apart_whatever_the_seed(monkeypatch):
    symbols = [chr(point) for point in range(0x21, 0x7F)]
    typed = symbols + [a + b for a in "aA1" for b in symbols if b.isalnum()]
    for seed in range(32):
        monkeypatch.setattr(tokens, "_HASH_SEED", seed)
        assert [token.text for token in split(" ".join(typed))] == typed


def test_keys_split_hyphens_and_leave_links_whole():
    text = "#Marandu 𝐌𝐛𝐚'𝐞 Luque-pe, @Ana http://a.example/ko-mbae 😂"
    assert keys([text]) == ["marandu mbae luque pe @ana http://a.example/ko-mbae 😂"]
    assert keys([text], words_only=True) == ["marandu mbae luque pe 😂"]


def test_every_character_fits_the_room_that_its_key_is_given():
    characters = [c for c in orthography.characters(sys.maxunicode + 1) if c != "\0"]
    sizes = Strings.of(characters).offsets
    for make in (orthography.exact_keys, orthography.spelling_keys, orthography.search_keys):
        result = make(Strings.of(characters))
        result.to_arrow().validate(full=True)
        assert (result.offsets[1:] - result.offsets[:-1] <= 11 * (sizes[1:] - sizes[:-1])).all()


def test_a_text_has_the_same_key_alone_as_in_any_batch(monkeypatch):
    chance = random.Random(0)
    alphabet = [*"aeoykmñ'’´.:/@#_-+ 1\u0303\u200e\u200d😂🇵", "www", "com", "http://"]
    texts = ["".join(chance.choices(alphabet, k=chance.randrange(12))) for _ in range(1500)]
    alone = [keys([text])[0] for text in texts]
    monkeypatch.setattr(compiled, "SLICE_BYTES", 200)
    assert keys(texts) == alone
    assert keys(pa.array([None, *texts])[1:]) == alone
    assert keys(pa.chunked_array([texts[:9], texts[9:]], pa.string_view())) == alone


def test_compiled_kernels_load_without_the_compiler():
    program = (
        "import sys, ysyry.langid as l; print(l.identify(['Mba’éichapa reime'])['label'][0],"
        " 'numba.np.arraymath' in sys.modules)"
    )
    # The first run may have to compile them.
    runs = [subprocess.check_output([sys.executable, "-c", program], text=True) for _ in range(2)]
    assert runs[1].split() == ["gn", "False"]
