"""What the tagger knows of a token, and the features that join it to its neighbours.

A trait is a whole number: a digest of some letters, or a quantity cut into a few steps.
"""

import numpy as np

from ysyry.core.arrays import Bytes, Flags, Floats, Ints, Longs
from ysyry.core.compiled import Strings, kernel
from ysyry.core.lookup import ABSENT, EMPTY, digest_of, extended, finished, place_of
from ysyry.core.orthography import search_keys, spelling_keys
from ysyry.core.tokens import PUNCTUATION, WORD, capitalised
from ysyry.langid.capitals import Capitals
from ysyry.langid.words import (
    ENGLISH,
    GUARANI,
    PORTUGUESE,
    SPANISH,
    Logits,
    WordModel,
    prepare,
)

_TRAITS = (
    "none word shape language over_spanish foreignness fame capitals stem stem_ends "
    "prefix1 prefix2 prefix3 suffix1 suffix2 suffix3 suffix4 marks position leaning"
).split()
_WORD, _SHAPE, _LANGUAGE, _OVER_SPANISH, _FOREIGNNESS, _FAME, _CAPITALS, _STEM = range(1, 9)
_STEM_ENDS, _PREFIX1, _SUFFIX1, _MARKS, _POSITION, _LEANING = (
    _TRAITS.index(name)
    for name in ("stem_ends", "prefix1", "suffix1", "marks", "position", "leaning")
)

# A feature is up to three traits, each of this token or of one before (-) or after (+) it.
_FEATURES = """
    none, word, shape, language, over_spanish, foreignness, fame, capitals, stem, stem_ends,
    prefix1, prefix2, prefix3, suffix1, suffix2, suffix3, suffix4, marks,
    language fame, shape capitals, shape position, shape position capitals, shape language,
    shape position language, shape position fame, stem language, stem fame, stem over_spanish,
    stem marks, stem shape, language leaning, word leaning, language capitals,
    word-1, word+1, word-2, shape-1, shape+1, language-1, language+1, capitals-1, capitals+1,
    shape-1 shape, shape shape+1, shape-1 shape shape+1, shape-2 shape-1 shape,
    shape shape+1 shape+2, language-1 language language+1, language-2 language, language language+2,
    word shape+1, word shape-1, word shape-1 shape+1, word language+1, word language-1,
    word-1 shape, capitals capitals+1, capitals-1 capitals, shape position shape+1,
    shape word+1 shape+2, shape-2 word-1 shape
"""
_SHORTEST_STEM, _LONGEST_PREFIX = 4, 6
# Further down the lexicon, a match inside a word is more often chance.
_COMMON_WORDS = 120_000
_OUTSIDE = -999


def _compiled_features() -> Longs:
    table = np.zeros((_FEATURES.count(",") + 1, 3, 2), np.int64)
    for row, feature in enumerate(_FEATURES.split(",")):
        for column, part in enumerate(feature.split()):
            name, shift = (part[:-2], int(part[-2:])) if part[-2] in "+-" else (part, 0)
            table[row, column] = _TRAITS.index(name), shift
    return table


_TEMPLATES = _compiled_features()


def form_traits(model: WordModel, capitals: Capitals, forms: Strings, kinds: Bytes) -> Longs:
    words = prepare(spelling_keys(forms))
    logits, places = model.logits(words)
    bare = search_keys(words)
    traits = _form_traits(
        *forms, kinds, capitalised(forms), bare.data, bare.offsets, logits, places
    )
    _add_capitals(traits, capitals.words.find(words), capitals.tenths)
    _add_stems(traits, *bare, kinds, *model.lexicon, model.known, model.scale)
    return traits


def features(traits: Longs, form_ids: Ints, offsets: Longs, start: int, stop: int) -> Longs:
    """A row of digests for each of the tokens `start:stop`. `offsets` bound the sequences."""
    return _features(traits, form_ids, offsets, start, stop, _TEMPLATES)


@kernel
def _form_traits(
    data: Bytes,
    offsets: Longs,
    kinds: Bytes,
    is_capitalised: Flags,
    bare: Bytes,
    bounds: Longs,
    logits: Floats,
    places: Ints,
) -> Longs:
    traits = np.zeros((len(kinds), _LEANING + 1), np.int64)
    for form in range(len(kinds)):
        row, start, stop = traits[form], bounds[form], bounds[form + 1]
        has_upper = has_puso = has_hyphen = has_accent = False
        for at in range(offsets[form], offsets[form + 1]):
            has_upper |= ord("A") <= data[at] <= ord("Z")
            has_puso |= data[at] == ord("'") or data[at] == 0xE2
            has_hyphen |= data[at] == ord("-")
            has_accent |= 0xC3 <= data[at] < 0xE2
        case = 1 if is_capitalised[form] else 2 + min((stop - start) // 3, 2) if has_upper else 0
        row[_WORD] = digest_of(bare, start, stop)
        if kinds[form] == PUNCTUATION:
            row[_WORD] = digest_of(data, offsets[form], offsets[form + 1])
        row[_SHAPE] = 8 * kinds[form] + case
        row[_MARKS] = has_puso + 2 * has_hyphen + 4 * has_accent + 8 * min((stop - start) // 3, 4)
        for length in range(1, 5):
            row[_SUFFIX1 + length - 1] = digest_of(bare, max(stop - length, start), stop)
            if length < 4:
                row[_PREFIX1 + length - 1] = digest_of(bare, start, min(start + length, stop))
        if kinds[form] != WORD:
            row[_LANGUAGE : _FAME + 1] = -99 - kinds[form]
            continue
        spanish = logits[form, SPANISH]
        likeliest = logits[form].argmax()
        lead = logits[form, likeliest] - (spanish if likeliest == GUARANI else max(spanish, 0))
        row[_LANGUAGE] = 2 * likeliest + ((spanish if likeliest == SPANISH else lead) > 4)
        row[_OVER_SPANISH] = min(max(np.floor(-spanish / 2), -5), 7)
        foreign = max(logits[form, ENGLISH], logits[form, PORTUGUESE]) - max(spanish, 0)
        row[_FOREIGNNESS] = min(max(np.floor(foreign / 1.5), -2), 4)
        row[_FAME] = 0 if places[form] == ABSENT else np.log(max(places[form], 100)) / 1.5
    return traits


@kernel
def _add_capitals(traits: Longs, places: Ints, tenths: Bytes) -> None:
    for form, place in enumerate(places):
        traits[form, _CAPITALS] = -1 if place == ABSENT else (tenths[place] + 1) // 2


@kernel
def _add_stems(
    traits: Longs,
    bare: Bytes,
    bounds: Longs,
    kinds: Bytes,
    digests: Longs,
    slots: Ints,
    known: Logits,
    scale: float,
) -> None:
    """The longest Spanish word inside each one, as in `o-resolve-ta`, and what stands around it."""
    spelled = np.empty(len(bare), np.uint8)
    for form in range(len(kinds)):
        start, stop = bounds[form], bounds[form + 1]
        if kinds[form] != WORD or traits[form, _OVER_SPANISH] < -3:
            traits[form, _STEM] = -1
            continue
        first = last = start
        for habit in range(3):
            if habit and not _respell(bare, start, stop, habit, spelled):
                continue
            word = spelled[: stop - start] if habit else bare[start:stop]
            begin, end = _longest_stem(word, digests, slots, known, scale)
            if end - begin > last - first:
                first, last = start + begin, start + end
        if last > first:
            traits[form, _STEM] = 4 * min(last - first, 8) + 2 * (first > start) + (last < stop)
            traits[form, _STEM_ENDS] = digest_of(bare, start, first) + 3 * digest_of(
                bare, last, stop
            )


@kernel
def _respell(bare: Bytes, start: int, stop: int, habit: int, spelled: Bytes) -> bool:
    """Undo Guaraní spelling of a Spanish word: k and h first, then s and v too. Did it change?"""
    is_changed = False
    for at in range(start, stop):
        byte = bare[at]
        if byte == ord("k"):
            byte = ord("c")
        elif byte == ord("h") and (at == start or bare[at - 1] != ord("c")):
            byte = ord("j")
        elif (
            habit == 2
            and byte == ord("s")
            and at + 1 < stop
            and bare[at + 1] in (ord("e"), ord("i"))
        ):
            byte = ord("c")
        elif habit == 2 and byte == ord("v"):
            byte = ord("b")
        spelled[at - start] = byte
        is_changed |= byte != bare[at]
    return is_changed


@kernel
def _longest_stem(
    word: Bytes, digests: Longs, slots: Ints, known: Logits, scale: float
) -> tuple[int, int]:
    first = last = 0
    for begin in range(min(_LONGEST_PREFIX, len(word) - _SHORTEST_STEM) + 1):
        state = EMPTY
        for end in range(begin + 1, len(word) + 1):
            state = extended(state, word[end - 1])
            if end - begin < max(_SHORTEST_STEM, last - first + 1):
                continue
            # Verbs are borrowed without the r of their infinitive.
            for digest in (finished(state), finished(extended(state, ord("r")))):
                place = place_of(digest, digests, slots)
                if 0 <= place < _COMMON_WORDS:
                    spanish = known[place, SPANISH - 1] * scale
                    if spanish > max(3, known[place].max() * scale - 2):
                        first, last = begin, end
    return first, last


@kernel
def _features(
    traits: Longs, form_ids: Ints, offsets: Longs, first: int, last: int, templates: Longs
) -> Longs:
    result = np.empty((last - first, len(templates)), np.int64)
    sequence = np.searchsorted(offsets, first, side="right") - 1
    window = np.empty((5, traits.shape[1]), np.int64)
    for token in range(first, last):
        while offsets[sequence + 1] <= token:
            sequence += 1
        start, stop = offsets[sequence], offsets[sequence + 1]
        for shift in range(-2, 3):
            for trait in range(traits.shape[1]):
                is_inside = start <= token + shift < stop
                window[shift + 2, trait] = (
                    traits[form_ids[token + shift], trait] if is_inside else _OUTSIDE
                )
        # What stands before a token tells whether its capital means anything.
        before = window[1, _SHAPE] // 8
        window[2, _POSITION] = before + 8 * window[1, _WORD] * (before == PUNCTUATION)
        guarani = spanish = 0
        for near in range(max(token - 4, start), min(token + 5, stop)):
            guarani += (near != token) & (traits[form_ids[near], _LANGUAGE] >> 1 == GUARANI)
            spanish += (near != token) & (traits[form_ids[near], _LANGUAGE] >> 1 == SPANISH)
        window[2, _LEANING] = (4 * guarani + 2) // (guarani + spanish + 1)
        for number in range(len(templates)):
            state = extended(EMPTY, number)
            for part in range(3):
                state = finished(
                    extended(
                        state, window[templates[number, part, 1] + 2, templates[number, part, 0]]
                    )
                )
            result[token - first, number] = state
    return result
