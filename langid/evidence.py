"""Gathers the evidence of single words into one row of features for each passage.

An average over a text cannot see one Guaraní word in ten, so the features hold the strongest words
as well as the language of the rest. A margin is a word's log-odds of being Guaraní.
"""

from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Bytes, Flags, Floats, Ints, Longs
from ysyry.core.compiled import Strings, inlined, kernel
from ysyry.core.lookup import ABSENT, digest_of, place_of
from ysyry.core.tokens import NUMBER, WORD, Tokens, capitalised
from ysyry.langid.capitals import NAME_TENTHS, Capitals
from ysyry.langid.words import ENGLISH, GUARANI, LANGUAGES, OTHER, PORTUGUESE, SPANISH

FEATURES = 35
# Longer texts are cut at their line breaks, and long lines into equal passages, so that a short
# paragraph is not drowned and the network sees lengths that it was trained on.
PASSAGE_WORDS = 60
# A passage with no word above this margin is not Guaraní, and most posts end there.
_HINT = -1.5
# One word is never believed beyond seven nats: it may be a name, a loan or a slip.
_DOUBT = np.float32(-7)
_WEAKEST, _STRONGEST = -8.0, 12.0

# Roles of a form. Those up to _CAPITALISED are words.
_PLAIN, _NAME, _CAPITALISED, _BREAK, _SKIPPED = range(5)
# Columns of the table of forms. First come each language's probability and its logarithm.
_LOG = len(LANGUAGES)
_LOG_JOPARA, _MARGIN, _OVER_SPANISH, _OVER_NEIGHBOURS = range(2 * _LOG, 2 * _LOG + 4)
_LENGTH, _FAME, _IS_HINT = range(2 * _LOG + 4, 2 * _LOG + 7)
_SUMMED = _LOG_JOPARA + 1


class Evidence(NamedTuple):
    """`features` has a row for each passage with a hint of Guaraní, and `owners` says whose it is.

    The rest has an entry for each text. The counts of words leave names out.
    """

    features: Floats
    owners: Ints
    passages: Ints
    guarani_words: Ints
    other_words: Ints


def gather(
    tokens: Tokens, words: Strings, logits: Floats, places: Ints, capitals: Capitals
) -> Evidence:
    """`words`, `logits` and `places` in the lexicon have a row for each of the tokens' forms."""
    found, is_needed = _screen(tokens.offsets, tokens.form_ids, tokens.form_kinds, logits)
    hinted, passages = np.flatnonzero(found > 1), found.clip(max=1)
    needed = np.flatnonzero(is_needed)
    roles = _roles(*tokens.forms, tokens.form_kinds, capitalised(tokens.forms))
    table, rows = _describe_forms(
        needed, roles, *words, logits, places, *capitals.words, capitals.tenths
    )
    features, owners, guarani, other = _describe_texts(
        hinted, tokens.offsets, tokens.form_ids, tokens.line_starts, roles, table, rows, passages
    )
    return Evidence(features, owners, passages, guarani, other)


@kernel
def _screen(offsets: Longs, form_ids: Ints, kinds: Bytes, logits: Floats) -> tuple[Ints, Flags]:
    """For each text 1 if it has words, and 3 with a hint of Guaraní; and the latter's words."""
    flags = np.empty(len(kinds), np.uint8)
    for form in range(len(kinds)):
        near = max(logits[form, SPANISH], logits[form, PORTUGUESE], logits[form, ENGLISH])
        flags[form] = (kinds[form] == WORD) * (1 + 2 * (-max(near, logits[form, OTHER]) > _HINT))
    found, is_needed = np.zeros(len(offsets) - 1, np.int32), np.zeros(len(kinds), np.bool_)
    for text in range(len(found)):
        seen = 0
        for token in range(offsets[text], offsets[text + 1]):
            seen |= flags[np.uint32(form_ids[token])]
        found[text] = seen
        if seen > 1:
            for token in range(offsets[text], offsets[text + 1]):
                is_needed[form_ids[token]] = kinds[form_ids[token]] == WORD
    return found, is_needed


@kernel
def _roles(data: Bytes, offsets: Longs, kinds: Bytes, capitals: Flags) -> Bytes:
    roles = np.empty(len(kinds), np.uint8)
    for form in range(len(kinds)):
        if kinds[form] == WORD:
            roles[form] = _CAPITALISED if capitals[form] else _PLAIN
        elif kinds[form] == NUMBER or data[offsets[form]] == ord(","):
            roles[form] = _SKIPPED
        else:
            roles[form] = _BREAK
    return roles


@kernel
def _describe_forms(
    needed: Longs,
    roles: Bytes,
    words: Bytes,
    offsets: Longs,
    logits: Floats,
    places: Ints,
    names: Longs,
    slots: Ints,
    tenths: Bytes,
) -> tuple[Floats, Ints]:
    """A table of the needed forms, and each form's row in it. Known names get their role."""
    table, rows = np.empty((len(needed), _IS_HINT + 1), np.float32), np.zeros(len(roles), np.int32)
    for row, form in enumerate(needed):
        rows[form], start, stop = row, offsets[form], offsets[form + 1]
        _describe_form(table, row, logits, form, stop - start, places[form])
        table[row, _IS_HINT] = table[row, _MARGIN] > _HINT
        if roles[form] == _CAPITALISED:
            place = place_of(digest_of(words, start, stop), names, slots)
            if place != ABSENT and tenths[place] >= NAME_TENTHS:
                # Itaipú is a Guaraní word, and says nothing of the sentence around it.
                roles[form], table[row, _MARGIN], table[row, GUARANI] = _NAME, _WEAKEST, 0
    return table, rows


@kernel
def _describe_texts(
    hinted: Longs,
    offsets: Longs,
    form_ids: Ints,
    line_starts: Ints,
    roles: Bytes,
    table: Floats,
    rows: Ints,
    passages: Ints,
) -> tuple[Floats, Ints, Ints, Ints]:
    """Also puts the number of each hinted text's passages in `passages`."""
    most = len(hinted) + len(line_starts) + len(form_ids) // PASSAGE_WORDS
    features, owners = np.empty((most, FEATURES), np.float32), np.empty(most, np.int32)
    guarani, other = np.zeros(len(passages), np.int32), np.zeros(len(passages), np.int32)
    words, is_name = np.empty(len(form_ids), np.int32), np.empty(len(form_ids), np.bool_)
    line_ends, cuts = np.empty(len(line_starts) + 1, np.int64), np.zeros(most + 1, np.int64)
    filled = line = 0
    for number in range(len(hinted)):
        text, count, lines, opens_sentence = hinted[number], 0, 0, True
        for token in range(offsets[text], offsets[text + 1]):
            while line < len(line_starts) and line_starts[line] <= token:
                line_ends[lines], opens_sentence = count, True
                line, lines = line + 1, lines + 1
            role, words[count] = roles[form_ids[token]], rows[form_ids[token]]
            is_name[count] = (role == _NAME) | (role == _CAPITALISED) & (not opens_sentence)
            count += role <= _CAPITALISED
            opens_sentence = (role == _BREAK) | ((role == _SKIPPED) & opens_sentence)
        lines *= count > PASSAGE_WORDS
        line_ends[lines] = count
        passages[text] = _cut(line_ends, lines + 1, cuts)
        for part in range(passages[text]):
            start, stop = cuts[part], cuts[part + 1]
            hints = names = 0
            for i in range(start, stop):
                hints, names = hints + (table[words[i], _IS_HINT] > 0), names + is_name[i]
            ours, theirs = 0, stop - start - names
            if hints:
                _describe_passage(features[filled], table, words[start:stop], is_name[start:stop])
                ours, theirs = _count_words(table, words[start:stop], is_name[start:stop], names)
                owners[filled], filled = text, filled + 1
            guarani[text] += ours
            other[text] += theirs
    return features[:filled], owners[:filled], guarani, other


@inlined
def _cut(line_ends: Longs, lines: int, cuts: Longs) -> int:
    """Fill `cuts`, after its first 0, with the ends of the passages. Returns how many there are."""
    count = 0
    for line in range(lines):
        start, length = cuts[count], line_ends[line] - cuts[count]
        parts = -(-length // PASSAGE_WORDS)
        for part in range(1, parts + 1):
            count += 1
            cuts[count] = start + length * part // parts
    return count


@inlined
def _describe_form(
    table: Floats, row: int, logits: Floats, form: int, length: int, place: int
) -> None:
    near = max(logits[form, SPANISH], logits[form, PORTUGUESE], logits[form, ENGLISH])
    rival = max(near, logits[form, OTHER])
    top, total = max(rival, np.float32(0)), np.float32(0)
    for language in range(_LOG):
        table[row, language] = np.exp(logits[form, language] - top)
        total += table[row, language]
    log_total = top + np.log(total)
    for language in range(_LOG):
        table[row, language] /= total
        table[row, _LOG + language] = max(logits[form, language] - log_total, _DOUBT)
    table[row, _LOG_JOPARA] = max(table[row, _LOG + GUARANI], table[row, _LOG + SPANISH])
    table[row, _MARGIN] = min(max(-rival, _WEAKEST), _STRONGEST)
    table[row, _OVER_SPANISH] = min(max(-logits[form, SPANISH], _WEAKEST), _STRONGEST)
    table[row, _OVER_NEIGHBOURS] = min(max(-near, _WEAKEST), _STRONGEST)
    table[row, _LENGTH] = min(length, 12)
    # The lexicon runs from the commonest word down.
    table[row, _FAME] = 0 if place == ABSENT else 14 - np.log(np.float32(place + 100))


@inlined
def _describe_passage(features: Floats, table: Floats, words: Ints, is_name: Flags) -> None:
    features[:_SUMMED] = 0
    first = second = third = near_first = near_second = _WEAKEST
    best_name = best_known = over_spanish = _WEAKEST
    name_mass = known_mass = known_margins = guessed_margins = 0.0
    top, names, known, repeats = words[0], 0, 0, 0
    for i, word in enumerate(words):
        margin, near = table[word, _MARGIN], table[word, _OVER_NEIGHBOURS]
        if is_name[i]:
            names, name_mass = names + 1, name_mass + table[word, GUARANI]
            best_name = max(best_name, margin)
            continue
        for column in range(_SUMMED):
            features[column] += table[word, column]
        over_spanish = max(over_spanish, table[word, _OVER_SPANISH])
        is_known = table[word, _FAME] > 0
        if is_known:
            known, known_mass = known + 1, known_mass + table[word, GUARANI]
            best_known = max(best_known, margin)
        # An equal margin short of the cap is the same word again, and no new evidence.
        if near == _STRONGEST or (near != near_first and near != near_second):
            near_first, near_second = max(near_first, near), max(near_second, min(near_first, near))
            known_margins += max(near, 0) * is_known
            guessed_margins += max(near, 0) * (not is_known)
        if margin > third:
            if margin < _STRONGEST and margin in (first, second):
                repeats += 1
            elif margin > first:
                first, second, third, top = margin, first, second, word
            else:
                second, third = max(second, margin), min(second, margin)
    plain = max(len(words) - names, 1)
    jopara, spanish = features[_LOG_JOPARA], features[_LOG + SPANISH]
    rival = max(features[_LOG + PORTUGUESE], features[_LOG + ENGLISH], features[_LOG + OTHER])
    rest = (
        # How much Guaraní there is, and what the other words are.
        np.log1p(np.float64(features[GUARANI])),
        np.arcsinh(np.float64(jopara - rival)),
        np.arcsinh(np.float64(jopara - spanish)),
        np.arcsinh(np.float64(spanish - rival)),
        # The strongest words.
        first,
        second,
        third,
        near_first,
        near_second,
        over_spanish,
        np.float64(min(repeats, 3)),
        np.float64(table[top, _OVER_SPANISH]),
        np.float64(table[top, _LENGTH]),
        np.float64(table[top, _FAME]),
        # Counts are surer than n-grams.
        best_known,
        known / plain,
        np.log1p(known_mass),
        np.log1p(known_margins),
        np.log1p(guessed_margins),
        # Names and length.
        best_name,
        np.log1p(name_mass),
        names / len(words),
        np.log(plain),
        1 / plain,
    )
    for column in range(_SUMMED):
        features[column] /= plain
    for column, value in enumerate(rest):
        features[_SUMMED + column] = value


@inlined
def _count_words(table: Floats, words: Ints, is_name: Flags, names: int) -> tuple[int, int]:
    """Guaraní words and others. One that two languages have goes to the one that leads here."""
    # Where most words have a capital, capitals do not mark names.
    skips_names = 2 * names <= len(words)
    mass, count = 0.0, 0
    for i, word in enumerate(words):
        if not (skips_names and is_name[i]):
            mass += table[word, GUARANI] / max(1 - table[word, OTHER], 1e-6)
            count += 1
    lead = np.log((min(mass, count) + 0.2) / (max(count - mass, 0) + 0.2))
    # Amid Guaraní, Spanish is far likelier than Portuguese or English.
    allowance = 3 if lead > 0 else 0
    guarani = 0
    for i, word in enumerate(words):
        if not (skips_names and is_name[i]):
            margin = min(table[word, _OVER_SPANISH], table[word, _OVER_NEIGHBOURS] + allowance)
            guarani += margin + lead > 0
    return guarani, count - guarani
