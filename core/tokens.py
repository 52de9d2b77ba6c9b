"""Cuts texts into tokens, in one compiled pass over their bytes.

Each distinct spelling in a batch is listed once, so later work is done per form and not per token.
"""

import secrets
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from ysyry.core import orthography
from ysyry.core.arrays import Bytes, Flags, Ints, Longs
from ysyry.core.compiled import Strings, decode, eight_bytes, inlined, kernel, trailing_zeros

# Kinds of token. A NUMBER is any run of letters that holds a digit; e-mail addresses are LINKs.
WORD, NUMBER, HANDLE, HASHTAG, LINK, EMOJI, PUNCTUATION = range(7)
KIND_NAMES = ("word", "number", "handle", "hashtag", "link", "emoji", "punctuation")

# Classes of character. Those up to _INVISIBLE continue a word.
_LETTER, _DIGIT, _MARK, _INVISIBLE, _JOINER, _SPACE, _SYMBOL, _OTHER = range(8)
_AT, _HASH, _DOT, _SLASH, _COLON, _UNDERSCORE, _DASH, _PLUS, _BLANK, _LINE_FEED = b"@#./:_-+ \n"
_EACH_BYTE = 0x0101010101010101
_ZERO_WIDTH_JOINER = 0x200D
_SKIN_TONES = (0x1F3FB, 0x1F3FF)
_FLAG_LETTERS = (0x1F1E6, 0x1F1FF)
# Bounds the look-ahead for a host name, which keeps `a.a.a.a…` linear.
_LONGEST_HOST = 80
# Drawn at start-up so that no text can be written to collide in the table of forms.
_HASH_SEED = secrets.randbits(63)


class Tokens(NamedTuple):
    """Text i has the tokens `offsets[i]:offsets[i + 1]`; token j is `forms[form_ids[j]]`.

    `line_starts` lists, in order, the tokens that follow a line feed.
    """

    offsets: Longs
    form_ids: Ints
    forms: Strings
    form_kinds: Bytes
    line_starts: Ints


class Token(NamedTuple):
    text: str
    kind: str


def tokenize(texts: Strings) -> Tokens:
    offsets, form_ids, data, bounds, kinds, lines = _tokenize(*texts, _classes(), _HASH_SEED)
    return Tokens(offsets, form_ids, Strings(data, bounds), kinds, lines)


def split(text: str) -> list[Token]:
    """The tokens of one text, as typed."""
    tokens = tokenize(Strings.of([text]))
    forms = tokens.forms.to_list()
    return [Token(forms[i], KIND_NAMES[tokens.form_kinds[i]]) for i in tokens.form_ids]


def capitalised(forms: Strings) -> Flags:
    """Which forms are written as names are: a capital first, and not capitals throughout."""
    return _capitalised(*forms, _capitals())


@cache
def _capitals() -> Flags:
    capitals = np.zeros(orthography.CODE_POINTS, np.bool_)
    cased = np.arange(orthography.LAST_CASED + 1, dtype=np.uint32)
    capitals[cased] = np.strings.isupper(cased.view("U1"))
    return capitals


@kernel
def _capitalised(data: Bytes, offsets: Longs, capitals: Flags) -> Flags:
    result = np.zeros(len(offsets) - 1, np.bool_)
    for form in range(len(result)):
        if offsets[form] < offsets[form + 1] and capitals[decode(data, offsets[form])[0]]:
            for at in range(offsets[form], offsets[form + 1]):
                result[form] |= ord("a") <= data[at] <= ord("z")
    return result


@cache
def _classes() -> Bytes:
    by_category = {"L": _LETTER, "M": _MARK, "N": _DIGIT, "Z": _SPACE}
    exceptions = {"Cc": _SPACE, "So": _SYMBOL}
    categories = list(map(unicodedata.category, orthography.characters(orthography.LAST_CASED + 1)))
    class_of = {c: exceptions.get(c, by_category.get(c[0], _OTHER)) for c in set(categories)}
    known = np.frombuffer(bytes(map(class_of.__getitem__, categories)), np.uint8)
    classes = np.zeros(orthography.CODE_POINTS, np.uint8)
    classes[: len(known)] = known
    # Emoji newer than this Python's Unicode tables are emoji all the same.
    classes[0x1F300:0x1FB00] = _SYMBOL
    for first, last in orthography.INVISIBLE_RANGES:
        classes[first : last + 1] = _INVISIBLE
    classes[list(map(ord, orthography.PUSO_VARIANTS + orthography.HYPHENS))] = _JOINER
    return classes


@inlined
def _word_end(data: Bytes, at: int, stop: int, classes: Bytes, is_name: bool) -> tuple[int, bool]:
    """Where the word at `at` ends, and whether it holds a digit.

    A puso or hyphen belongs to a word only between two letters. Names of handles and hashtags
    also take underscores.
    """
    end, joiners, has_digit = at, 0, False
    while at < stop:
        point, at = decode(data, at)
        kind = classes[point]
        if kind <= _MARK or (is_name and point == _UNDERSCORE):
            end, joiners = at, 0
            has_digit |= kind == _DIGIT
        elif kind == _JOINER and joiners == 0:
            joiners = 1
        elif kind != _INVISIBLE:
            break
    return end, has_digit


@inlined
def _is_address(data: Bytes, start: int, end: int, stop: int, classes: Bytes) -> bool:
    """Whether the word at `start:end` opens a URL, a bare host name or an e-mail address."""
    if data[end] == _COLON:
        return bool(end + 2 < stop and data[end + 1] == _SLASH and data[end + 2] == _SLASH)
    if (
        end - start == 3
        and data[end] == _DOT
        and data[start] | 32 == data[start + 1] | 32 == data[start + 2] | 32 == ord("w")
    ):
        return True
    label, has_dot, has_at = start, False, False
    for at in range(end, min(stop, start + _LONGEST_HOST) + 1):
        byte = data[at] if at < stop else 0
        if byte < 0x80 and (classes[byte] <= _DIGIT or byte in (_DASH, _UNDERSCORE, _PLUS)):
            continue
        if has_dot and at - label >= 2:
            ending = 0
            for i in range(label, min(at, label + 4)):
                ending = ending << 8 | data[i]
            # com, org, net, gov, edu: other endings are also words after a missing space.
            is_host = ending in (0x636F6D, 0x6F7267, 0x6E6574, 0x676F76, 0x656475)
            if is_host or has_at or (byte == _SLASH and classes[data[label]] == _LETTER):
                return True
        if byte not in (_DOT, _AT) or at == label:
            break
        label, has_dot, has_at = at + 1, byte == _DOT, has_at or byte == _AT
    return False


@inlined
def _link_end(data: Bytes, at: int, stop: int, classes: Bytes) -> int:
    """A link runs to the next space or emoji, less the punctuation that closes its sentence."""
    end = at
    while at < stop:
        point, at = decode(data, at)
        if classes[point] in (_SPACE, _SYMBOL):
            break
        if classes[point] <= _MARK or point == _SLASH:
            end = at
    return end


@inlined
def _emoji_end(data: Bytes, previous: int, at: int, stop: int, classes: Bytes) -> int:
    """An emoji takes in its modifiers, whatever is joined to it, and a flag's second letter."""
    half_flag = _FLAG_LETTERS[0] <= previous <= _FLAG_LETTERS[1]
    while at < stop:
        point, after = decode(data, at)
        if not (
            classes[point] == _INVISIBLE
            or _SKIN_TONES[0] <= point <= _SKIN_TONES[1]
            or (previous == _ZERO_WIDTH_JOINER and classes[point] == _SYMBOL)
            or (half_flag and _FLAG_LETTERS[0] <= point <= _FLAG_LETTERS[1])
        ):
            break
        previous, at, half_flag = point, after, False
    return at


@kernel
def _rehashed(hashes: Longs, count: int, size: int) -> Ints:
    table = np.full(size, -1, np.int32)
    for form in range(count):
        slot = hashes[form] & (size - 1)
        while table[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        table[slot] = form
    return table


@inlined
def _ascii_letters(data: Bytes, at: int) -> int:
    """How many of the next eight bytes are ASCII letters, before the first that is not."""
    block = eight_bytes(data, at)
    lowered = (block | 0x20 * _EACH_BYTE) & 0x7F * _EACH_BYTE
    from_a, past_z = lowered + (0x80 - 0x61) * _EACH_BYTE, lowered + (0x80 - 0x7B) * _EACH_BYTE
    return trailing_zeros((~from_a | past_z | block) >> 7 & _EACH_BYTE) >> 3


@kernel
def _scan(data: Bytes, offsets: Longs, classes: Bytes) -> tuple[Longs, Ints, Ints, Bytes, Ints]:
    """Each token's start, end and kind, and the tokens that start lines."""
    token_offsets = np.zeros(len(offsets), np.int64)
    starts, ends = np.empty(len(data), np.int32), np.empty(len(data), np.int32)
    kinds, line_starts = np.empty(len(data), np.uint8), np.empty(len(data), np.int32)
    count = lines = 0
    for text in range(len(offsets) - 1):
        at, stop = offsets[text], offsets[text + 1]
        while at < stop:
            letters = _ascii_letters(data, at)
            end = at + letters + (letters >> 3) * _ascii_letters(data, at + 8)
            # Most tokens are plain letters and then a space.
            if (end > at) & (end < stop) & (data[end] == _BLANK):
                starts[count], ends[count], kinds[count] = at, end, WORD
                count, at = count + 1, end + 1
                continue
            plain_end = min(end, stop)
            point, end = decode(data, at)
            character = classes[point]
            if character <= _DIGIT:
                end, has_digit = _word_end(data, plain_end, stop, classes, False)
                kind = NUMBER if has_digit else WORD
                if (
                    end + 1 < stop
                    and data[end] in (_DOT, _COLON, _AT, _UNDERSCORE, _PLUS)
                    and data[end + 1] > _BLANK
                    and _is_address(data, at, end, stop, classes)
                ):
                    kind, end = LINK, _link_end(data, end, stop, classes)
            elif character in (_SPACE, _INVISIBLE, _MARK):
                line_starts[lines] = count
                lines, at = lines + (point == _LINE_FEED), end
                continue
            elif character == _SYMBOL:
                kind, end = EMOJI, _emoji_end(data, point, end, stop, classes)
            else:
                kind = PUNCTUATION
                if point in (_AT, _HASH):
                    name_end, _ = _word_end(data, end, stop, classes, True)
                    if name_end > end:
                        kind, end = HANDLE if point == _AT else HASHTAG, name_end
            starts[count], ends[count], kinds[count] = at, end, kind
            count, at = count + 1, end + (data[end] == _BLANK)
        token_offsets[text + 1] = count
    return token_offsets, starts[:count], ends[:count], kinds[:count], line_starts[:lines]


@inlined
def _mixed(digest: int, data: Bytes, at: int, end: int) -> int:
    """The digest with up to eight more bytes, from `data[at:end]`, stirred in."""
    half = 4 * max(min(end - at, 8), 0)
    digest = (digest ^ eight_bytes(data, at) & ~(-1 << half << half)) * 0x2545F4914F6CDD1D
    return (digest ^ digest >> 32 & 0xFFFFFFFF) * 0x5851F42D4C957F2D


@kernel
def _digests(data: Bytes, starts: Ints, ends: Ints, kinds: Bytes, seed: int) -> Longs:
    digests = np.empty(len(starts), np.int64)
    for token in range(len(starts)):
        start, end = starts[token], ends[token]
        digest = _mixed(_mixed(seed, data, start, end), data, start + 8, end)
        for at in range(start + 16, end, 8):
            digest = _mixed(digest, data, at, end)
        digests[token] = (digest ^ digest >> 32 & 0xFFFFFFFF) + kinds[token]
    return digests


@kernel
def _number_forms(digests: Longs) -> tuple[Ints, Ints]:
    """Each token's form, and each form's first token.

    Tokens with the same 64 bits count as one form, which is wrong once in 10^9 slices.
    """
    form_ids, firsts = np.empty(len(digests), np.int32), np.empty(len(digests), np.int32)
    hashes = np.empty(len(digests), np.int64)
    count = token = 0
    size = 64
    while size < len(digests) // 2:
        size *= 2
    while token < len(digests):
        table = _rehashed(hashes, count, size)
        while token < len(digests) and 2 * count < size:
            digest = digests[token]
            slot = digest & (size - 1)
            while table[slot] >= 0 and hashes[table[slot]] != digest:
                slot = (slot + 1) & (size - 1)
            if table[slot] < 0:
                table[slot], hashes[count], firsts[count] = count, digest, token
                count += 1
            form_ids[token] = table[slot]
            token += 1
        size *= 2
    return form_ids, firsts[:count]


@kernel
def _tokenize(
    data: Bytes, offsets: Longs, classes: Bytes, seed: int
) -> tuple[Longs, Ints, Bytes, Longs, Bytes, Ints]:
    base, size = offsets[0], offsets[-1] - offsets[0]
    # A copy with room at its end, since bytes are read eight at a time.
    text = np.empty(size + 24, np.uint8)
    text[size:] = 0
    for at, byte in enumerate(data[base : base + size]):
        text[at] = byte
    token_offsets, starts, ends, kinds, line_starts = _scan(text, offsets - base, classes)
    form_ids, firsts = _number_forms(_digests(text, starts, ends, kinds, seed))
    forms, bounds = np.empty(size + 16, np.uint8), np.zeros(len(firsts) + 1, np.int64)
    filled = 0
    for form, token in enumerate(firsts):
        start, length = starts[token], ends[token] - starts[token]
        # Sixteen bytes at a time, the excess to be overwritten, leaves no branch to mispredict.
        for done in range(0, length, 16):
            for at in range(done, done + 16):
                forms[np.uint64(filled + at)] = text[np.uint64(start + at)]
        filled += length
        bounds[form + 1] = filled
    return token_offsets, form_ids, forms[:filled], bounds, kinds[firsts], line_starts
