"""Shows hits as linguists read them: highlighted, coloured by language, and as a concordance."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ysyry.core.keys import text_keys
from ysyry.langid import Token, tag_texts
from ysyry.storage.search.query import Hit, Query, Side

Span = tuple[int, int]


class Marked(NamedTuple):
    """A text, with its tagged tokens and the spans, in code points, that the query matched."""

    text: str
    tokens: list[Token]
    highlights: list[Span]

    def segments(self, start: int = 0, end: int | None = None) -> list[dict[str, Any]]:
        """Pieces that join up to `text[start:end]`. Only tokens have a `tag`."""
        end = len(self.text) if end is None else end
        after = bisect_right(self.highlights, start, key=lambda span: span[1])
        spans = self.highlights[after : bisect_left(self.highlights, (end, 0))]
        pieces: list[dict[str, Any]] = []
        inside = bisect_left(self.tokens, start, key=lambda token: token.start)
        for token in self.tokens[inside : bisect_right(self.tokens, end, key=lambda t: t.end)]:
            is_match = any(first <= token.start < last for first, last in spans)
            pieces += [{"text": self.text[start : token.start]}] * (start < token.start)
            pieces.append({"text": token.token, "tag": token.tag, "match": is_match})
            start = token.end
        return pieces + [{"text": self.text[start:end]}] * (start < end)

    def around(self, span: Span, width: int) -> Span:
        """Up to `width` characters on each side of the span, in whole words."""
        start, end = max(span[0] - width, 0), min(span[1] + width, len(self.text))
        while 0 < start < span[0] and not self.text[start - 1].isspace():
            start += 1
        while len(self.text) > end > span[1] and not self.text[end].isspace():
            end -= 1
        return start, end


def marked(hit: Hit, query: Query) -> dict[str, Marked]:
    """For each of the hit's fields that hold text."""
    names = ("title", "text") if hit["kind"] == "document" else ("guarani", "spanish")
    fields = [name for name in names if hit.get(name)]
    texts = [hit[name] for name in fields]
    return {
        name: Marked(text, tokens, _highlights(tokens, query, ("text", name)))
        for name, text, tokens in zip(fields, texts, tag_texts(texts), strict=True)
    }


def highlighted(hit: Hit, query: Query, snippet: int = 0) -> Hit:
    """With `highlights`; and with `segments` of that many characters around each field's first."""
    fields = marked(hit, query)
    hit = hit | {"highlights": {name: field.highlights for name, field in fields.items()}}
    if snippet:
        hit["segments"] = {name: _snippet(field, snippet) for name, field in fields.items()}
    return hit


def concordance(hits: Iterable[Hit], query: Query, width: int, tags: bool = False) -> Iterator[Hit]:
    """A line for each match in each hit. With `tags`, its three parts are segments."""
    for hit in hits:
        for name, field in marked(hit, query).items():
            for span in field.highlights:
                start, end = field.around(span, width)
                bounds = {"left": (start, span[0]), "keyword": span, "right": (span[1], end)}
                parts = {
                    part: field.segments(*ends) if tags else field.text[slice(*ends)]
                    for part, ends in bounds.items()
                }
                yield {"id": hit["id"], "label": hit["label"], "field": name, **parts}


def by_neighbours(lines: list[Hit], side: str) -> list[Hit]:
    """Lines of a concordance, sorted by the words on their `left` or `right`, the nearest first."""
    step = -1 if side == "left" else 1
    keys = [key.split()[::step] for key in text_keys([line[side] for line in lines]).to_pylist()]
    return [lines[at] for at in sorted(range(len(lines)), key=keys.__getitem__)]


def _snippet(field: Marked, width: int) -> list[dict[str, Any]]:
    start, end = field.around(next(iter(field.highlights), (0, 0)), width)
    cut = [{"text": " … "}]
    return cut * (start > 0) + field.segments(start, end) + cut * (end < len(field.text))


def _highlights(tokens: list[Token], query: Query, sides: tuple[Side | str, ...]) -> list[Span]:
    wanted = [
        (phrase.exact_key if query.exact else phrase.key).split(" ")
        for phrase in query.phrases
        if phrase.side in sides
    ]
    if not wanted:
        return []
    found = text_keys([token.token for token in tokens], query.exact).to_pylist()
    words, keys = (
        [t for t, key in zip(tokens, found, strict=True) if key],
        list(filter(None, found)),
    )
    firsts = {phrase[0] for phrase in wanted}
    spans: list[Span] = []
    for at in (at for at, key in enumerate(keys) if key in firsts):
        if size := max((len(p) for p in wanted if keys[at : at + len(p)] == p), default=0):
            start, end = words[at].start, words[at + size - 1].end
            if spans and start < spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
    return spans
