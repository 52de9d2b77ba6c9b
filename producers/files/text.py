"""Plain text: a post a line."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.records import Reject
from ysyry.producers.files.lines import Block, screened
from ysyry.producers.posts import PostMaker

_LAYOUT = {"text": ["text"]}


def read_text(
    blocks: Iterable[Block], maker: PostMaker, rejects: list[Reject]
) -> Iterator[pa.Table]:
    for block in blocks:
        lines = screened(block, maker.origin, maker.options.encoding, rejects).lines()
        posts = maker.make({"text": lines}, _LAYOUT, block.positions(len(lines)))
        if posts["text"].null_count and not maker.options.keeps_blank_lines:
            posts = posts.filter(pc.is_valid(posts["text"]))
        yield posts
