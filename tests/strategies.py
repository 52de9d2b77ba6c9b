"""Inputs for Hypothesis: awkward text, odd records, and sound files with damage done to them."""

from hypothesis import settings
from hypothesis import strategies as st

from tests.support import GUARANI, SPANISH
from ysyry.core import orthography
from ysyry.producers.columns import USUAL_NAMES

_PIECES = [
    *" ".join([*GUARANI, SPANISH]).split(),
    *'      \n\n\r\t.,:/@#_-+!?¿"“”…()0',
    *orthography.PUSO_VARIANTS,
    *"\u0303\u0301\u0308\u200e\u200d\u00ad\ufe0f\ufeff\u2028\x85\x00😂🇵🏽ﷺİßÑ𝐌",
    *("www.", ".com", "http://", "Dr. ", "EE.UU.", "jajaja", "a" * 15, "ñ" * 40, "x" * 250),
]
_DATE_PIECES = [
    *"0123456789-/.:, TZ+",
    *"2024 1970 9999 0001 1000 8999 12 31 02 29 00 24 60 1700000000 45000 1e9".split(),
    *(" de ", "setiembre", "Mar", "lunes ", " p. m.", " hs", "UTC", "-03:00", "Publicado: ", "٣"),
    *("2024-03-05", " 10:00", "T23:59:59", "05/03/24", "²"),
]
_URL_PIECES = [
    *"/:@?&=#.%[] \\\t",
    *("http://", "https://", "HTTP://", "www.", "diario.example", "[::1]", ":443", ":99999"),
    *("utm_a=1", "%C3%B1", "%ff", "ñ", "℀", "nota"),
]
_SPLINTERS = [
    *(bytes([byte]) for byte in b'\n\r\t",;\\{}[]<>&:\x00\xff\xc3 0-'),
    *(b"\r\n", b"\xef\xbb\xbf", b'""', b"\\ud800", b"\\u0000", b"null", b"1e999", b"9" * 20),
    *(b"\xff\xff\xff\x7f", b"\xff" * 8, b"\xed\xa0\x80", b"<!--", b"[[", b"{{"),
]


def share(fraction):
    """For a test whose examples are slow: that part of the profile's number of them."""
    return settings(max_examples=max(round(settings().max_examples * fraction), 1))


def joined(pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


words = st.text("aãáeẽéghiĩíjkmnñoõóprstuũúvyỹý", min_size=1, max_size=12)
texts = joined(_PIECES, 30) | st.text(max_size=30)
dates = joined(_DATE_PIECES, 8) | st.datetimes().map(str)
urls = joined(_URL_PIECES, 8) | joined(_URL_PIECES, 6).map("https://{}".format)

scalars = st.one_of(
    st.sampled_from([None, True, "", "a", "b", "gn", "es", "A", "author", "site", "held", 2**70]),
    st.sampled_from(GUARANI),
    st.integers(),
    st.floats(),
    texts,
    dates,
    urls,
)
values = st.one_of(
    scalars,
    st.lists(scalars, max_size=2),
    st.dictionaries(st.sampled_from(["id", "text", "name"]), scalars, max_size=2),
)
_NAMES = [name for names in USUAL_NAMES.values() for name in names[:2]]
records = st.builds(
    dict.__or__,
    st.sampled_from(
        [
            {},
            {"text": GUARANI[0]},
            {"id": "a", "text": GUARANI[1]},
            {"title": "Marandu", "text": GUARANI[2], "date": "2024-03-05"},
            {"title": "Noticia", "text": SPANISH, "date": "2024-03-05"},
            {"gn": GUARANI[3], "es": SPANISH},
        ]
    ),
    st.dictionaries(st.sampled_from([*_NAMES, "id", "author", "date"]), values, max_size=4),
)


@st.composite
def damaged(draw, sound):
    """Bytes overwritten, put in, taken out or repeated, and perhaps the end cut off."""
    data, chance = bytearray(sound), draw(st.randoms(use_true_random=True))
    for splinter in draw(st.lists(st.sampled_from(_SPLINTERS) | st.binary(max_size=2), max_size=4)):
        at, source = (chance.randrange(len(data) + 1) for _ in range(2))
        if chance.random() < 0.1:
            data[at:at] = data[source : source + 60]
        else:
            data[at : at + chance.choice([0, len(splinter), len(splinter), 9])] = splinter
    return bytes(data[: chance.randrange(len(data) + 1)] if chance.random() < 0.15 else data)


@st.composite
def altered(draw, sound):
    """JSON with a few of its parts, at any depth, left out or replaced."""
    chance = draw(st.randoms(use_true_random=True))

    def alter(node):
        if not (isinstance(node, dict | list) and node):
            return draw(values)
        copy = node.copy()
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if (roll := chance.random()) < 0.15:
            del copy[key]
        else:
            copy[key] = draw(values) if roll < 0.3 else alter(node[key])
        return copy

    for _ in range(draw(st.integers(0, 3))):
        sound = alter(sound)
    return sound
