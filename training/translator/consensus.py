"""Of several translations, the one most like the others: minimum Bayes risk, by chrF."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

_ORDERS = range(1, 7)


def most_typical(texts: Sequence[str]) -> str:
    """Each is scored against the mean of all, which is far quicker than against each in turn."""
    if len(texts) == 1:
        return texts[0]
    grams = {text: [_grams(text, order) for order in _ORDERS] for text in texts}
    pooled = [Counter[str]() for _ in _ORDERS]
    for text in texts:
        for pool, own in zip(pooled, grams[text], strict=True):
            pool.update(own)
    sizes = [pool.total() / len(texts) for pool in pooled]

    def chrf(text: str) -> float:
        precisions, recalls = [], []
        for own, pool, size in zip(grams[text], pooled, sizes, strict=True):
            shared = sum(min(count, pool[gram] / len(texts)) for gram, count in own.items())
            precisions.append(shared / max(own.total(), 1))
            recalls.append(shared / max(size, 1))
        precision, recall = fmean(precisions), fmean(recalls)
        return 5 * precision * recall / (4 * precision + recall or 1)

    return max(grams, key=chrf)


def _grams(text: str, order: int) -> Counter[str]:
    letters = text.replace(" ", "")
    return Counter(letters[at : at + order] for at in range(len(letters) - order + 1))
