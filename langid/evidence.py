"""Gathers the evidence of single words into one row of features for each passage.

An average over a text cannot see one Guaraní word in ten, so the features hold the strongest words
as well as the language of the rest. A margin is a word's log-odds of being Guaraní.
"""

from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Bytes, Flags, Floats, Ints, Longs
from ysyry.core.compiled import Strings, kernel
from ysyry.core.lookup import ABSENT, digest_of, place_of
from ysyry.core.tokens import NUMBER, WORD, Tokens, capitalised
from ysyry.langid.capitals import NAME_TENTHS, Capitals
from ysyry.langid.words import ENGLISH, GUARANI, LANGUAGES, OTHER, PORTUGUESE, SPANISH

FEATURES = 35
# Longer texts are cut into equal passages, so that the network sees lengths that it was trained on.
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
_LOG_JOPARA, _MARGIN, _OVER_SPANISH, _OVER_NEIGHBOURS, _LENGTH, _FAME = range(
    2 * _LOG, 2 * _LOG + 6
)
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
    roles = _roles(*tokens.forms, tokens.form_kinds, capitalised(tokens.forms))
    _mark_names(roles, words.data, words.offsets, *capitals.words, capitals.tenths)
    return Evidence(*_gather(tokens.offsets, tokens.form_ids, roles, words.offsets, logits, places))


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
def _mark_names(
    roles: Bytes, words: Bytes, offsets: Longs, digests: Longs, slots: Ints, tenths: Bytes
) -> None:
    for form in range(len(roles)):
        if roles[form] == _CAPITALISED:
            place = place_of(digest_of(words, offsets[form], offsets[form + 1]), digests, slots)
            if place != ABSENT and tenths[place] >= NAME_TENTHS:
                roles[form] = _NAME


@kernel
def _gather(
    offsets: Longs, form_ids: Ints, roles: Bytes, word_offsets: Longs, logits: Floats, places: Ints
) -> tuple[Floats, Ints, Ints, Ints, Ints]:
    texts = len(offsets) - 1
    most = texts + len(form_ids) // PASSAGE_WORDS
    features, owners = np.empty((most, FEATURES), np.float32), np.empty(most, np.int32)
    passages, guarani, other = (
        np.zeros(texts, np.int32),
        np.zeros(texts, np.int32),
        np.zeros(texts, np.int32),
    )
    words, is_name = np.empty(len(form_ids), np.int32), np.empty(len(form_ids), np.bool_)
    is_hint = np.empty(len(roles), np.bool_)
    for form in range(len(roles)):
        near = max(logits[form, SPANISH], logits[form, PORTUGUESE], logits[form, ENGLISH])
        is_hint[form] = (-max(near, logits[form, OTHER]) > _HINT) & (roles[form] <= _CAPITALISED)
    # Forms are described when a passage first needs them.
    table, table_rows = (
        np.empty((len(roles), _FAME + 1), np.float32),
        np.full(len(roles), -1, np.int32),
    )
    filled = described = 0
    for text in range(texts):
        has_hint = has_words = False
        for form in form_ids[offsets[text] : offsets[text + 1]]:
            has_hint |= is_hint[form]
            has_words |= roles[form] <= _CAPITALISED
        if not has_hint:
            passages[text] = has_words
            continue
        count, opens_sentence = 0, True
        for token in range(offsets[text], offsets[text + 1]):
            role = roles[form_ids[token]]
            words[count] = form_ids[token]
            is_name[count] = (role == _NAME) | (role == _CAPITALISED) & (not opens_sentence)
            count += role <= _CAPITALISED
            opens_sentence = (role == _BREAK) | ((role == _SKIPPED) & opens_sentence)
        passages[text] = parts = -(-count // PASSAGE_WORDS)
        for part in range(parts):
            start, stop = count * part // parts, count * (part + 1) // parts
            hints = names = 0
            for i in range(start, stop):
                hints += is_hint[words[i]]
                names += is_name[i]
            if hints == 0:
                other[text] += stop - start - names
                continue
            for i in range(start, stop):
                form = words[i]
                if table_rows[form] < 0:
                    length = word_offsets[form + 1] - word_offsets[form]
                    _describe_form(table, described, logits, form, length, places[form])
                    if roles[form] == _NAME:
                        # Itaipú is a Guaraní word, and says nothing of the sentence around it.
                        table[described, _MARGIN], table[described, GUARANI] = _WEAKEST, 0
                    table_rows[form] = described
                    described += 1
                words[i] = table_rows[form]
            _describe_passage(features[filled], table, words[start:stop], is_name[start:stop])
            ours, theirs = _count_words(table, words[start:stop], is_name[start:stop])
            guarani[text] += ours
            other[text] += theirs
            owners[filled] = text
            filled += 1
    return features[:filled], owners[:filled], passages, guarani, other


@kernel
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


@kernel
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


@kernel
def _count_words(table: Floats, words: Ints, is_name: Flags) -> tuple[int, int]:
    """Guaraní words and others. One that two languages have goes to the one that leads here."""
    # Where most words have a capital, capitals do not mark names.
    skips_names = 2 * is_name.sum() <= len(words)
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
