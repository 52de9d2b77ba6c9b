"""JSON Lines. Arrow parses a block whose records are all alike; any other is read line by line."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ysyry.core.arrays import Longs, flags
from ysyry.core.records import Reject
from ysyry.producers import json_records, payloads
from ysyry.producers.columns import chosen_names, find_layout, require_columns
from ysyry.producers.files.lines import Block, screened
from ysyry.producers.posts import PostMaker

_SAMPLE_LINES, _SAMPLE_BYTES = 50, 100_000
# Arrow gives every key a column, which would be wasteful for records that are maps.
_MOST_KEYS = 200


def read_jsonl(
    blocks: Iterable[Block], maker: PostMaker, rejects: list[Reject]
) -> Iterator[pa.Table]:
    encoding = maker.options.encoding
    for block in blocks:
        if block.first_line == 1:
            _check_start(block := screened(block, maker.origin, encoding, rejects), maker)
        is_archive = payloads.skim(block.data[: block.offsets[1]]) is not None
        if is_archive or (posts := read_uniform(block, _filled_lines(block), maker)) is None:
            block = screened(block, maker.origin, encoding, rejects)
            lines = enumerate(block.split(), block.first_line)
            posts = json_records.read_records(
                ((n, line) for n, line in lines if line and not line.isspace()), maker
            )
        yield posts


def _check_start(block: Block, maker: PostMaker) -> None:
    """Refuse once what would otherwise be refused line by line."""
    sample = _sample(block)
    keys = list(dict.fromkeys(key for record in sample for key in record))
    if not keys or _has_payloads(sample):
        return
    layout = find_layout(keys, maker.options)
    # Later records may have a key that the first ones lack.
    for field, name in chosen_names(maker.options).items():
        if name.rpartition(".")[2].lower().encode() in block.data.lower():
            layout.setdefault(field, [name])
    if len(sample) < _SAMPLE_LINES:
        layout.setdefault("text", [])
    require_columns(layout, keys, maker.options)


def _has_payloads(sample: list[payloads.Json]) -> bool:
    try:
        return any(payloads.posts_in(record) is not None for record in sample)
    except ValueError:
        return True


def _sample(block: Block) -> list[payloads.Json]:
    records = []
    count = min(_SAMPLE_LINES, int(block.offsets.searchsorted(_SAMPLE_BYTES)))
    for line in block.lines()[:count].view(pa.binary()).to_pylist():
        try:
            records.append(json_records.parse(line))
        except ValueError:
            continue
    return [record for record in records if isinstance(record, dict)]


def _filled_lines(block: Block) -> Longs:
    is_blank = pc.ascii_is_space(lines := block.lines())
    return block.positions(len(lines))[~flags(is_blank)]


def read_uniform(block: Block, positions: Longs, maker: PostMaker) -> pa.Table | None:
    """None unless Arrow's reading is sure to equal the one line by line."""
    sample = _sample(block)
    try:
        if not sample or _has_payloads(sample):
            return None
        schema = pa.schema(pa.infer_type(sample))
        if len(schema) > _MOST_KEYS or _may_be_payloads(schema):
            return None
        table = pyarrow.json.read_json(
            pa.BufferReader(block.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        # A byte that is not text either breaks the JSON, or ends up in a column.
        table.validate(full=True)
        layout = find_layout(sorted(schema.names), maker.options)
        raw = {name: table[name].combine_chunks() for names in layout.values() for name in names}
    except (pa.ArrowException, ValueError, TypeError, OverflowError):
        return None
    sides = [layout[side][0] for side in ("text", "spanish") if side in layout]
    has_every_text = sides and not any(raw[name].null_count for name in sides)
    is_exact = all(c.type in (pa.string(), pa.int64(), pa.bool_(), pa.null()) for c in raw.values())
    if len(table) == len(positions) and has_every_text and is_exact:
        return maker.make(raw, layout, positions)
    return None


def _may_be_payloads(schema: pa.Schema) -> bool:
    """A `user` that is a plain name is common, and is no platform's."""
    return any(
        f.name in payloads.MARKER_KEYS and (f.name, f.type) != ("user", pa.string()) for f in schema
    )
