"""The text that measures the identifier. Choose settings by cross-validation on the rest."""

from typing import NamedTuple

from ysyry.langid.words import GUARANI
from ysyry.training.langid.data import Source, Tagged, line_buckets, select

# Whole collections of posts in other languages.
COLLECTIONS = ("brighter", "multilexnorm", "ta1c", "ud-dantestocks")
TAGGED_COLLECTION = "gua_spa_dev"


class Split(NamedTuple):
    training: list[Source]
    jopara_tweets: list[str]
    other_posts: list[str]


def split(sources: list[Source], tagged: list[Tagged]) -> Split:
    """A quarter of the Guaraní leaves training, by a hash that copies of a line share."""
    # The tagger's test sentences recur in other sources.
    many = 2**28
    tested = set(line_buckets([s.line for s in tagged if s.collection == TAGGED_COLLECTION], many))
    result = Split([], [], [])
    for source in sources:
        if source.collection in COLLECTIONS:
            result.other_posts.extend(source.lines)
        elif source.language != GUARANI:
            result.training.append(source)
        else:
            is_held = [bucket == 0 for bucket in line_buckets(source.lines, 4, salt=1)]
            is_tested = [bucket in tested for bucket in line_buckets(source.lines, many)]
            result.training.append(
                select(source, [not (a or b) for a, b in zip(is_held, is_tested, strict=True)])
            )
            if source.collection == "josa":
                result.jopara_tweets.extend(select(source, is_held).lines)
    return result
