"""The peers' pipelines, which only keep what CLD2 calls Guaraní, and write it as Parquet.

`python -m benchmarks.pipelines datatrove INPUT OUTPUT`, or `quix BROKER TOPIC OUTPUT`.
"""

import sys
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pycld2


def is_guarani(text: str) -> bool:
    try:
        return bool(pycld2.detect(text)[2][0][1] == "gn")
    except pycld2.error:
        return False


def datatrove(source: str, output: str) -> None:
    """A process for each core, each reading its own files."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.filters import LambdaFilter
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import ParquetWriter

    # It would guess the schema from the first record, which may have no country.
    metadata = pa.struct(dict.fromkeys(("created_at", "country", "file_path"), pa.string()))
    schema = pa.schema({"text": pa.string(), "id": pa.string(), "metadata": metadata})
    steps = [
        JsonlReader(source),
        LambdaFilter(lambda document: is_guarani(document.text)),
        ParquetWriter(f"{output}/kept", schema=schema),
    ]
    LocalPipelineExecutor(steps, 2, 2, f"{output}/logs", start_method="fork").run()


def quix(broker: str, topic: str, output: str) -> None:
    """A message is a JSON record, or an array of them. The group has the topic's name."""
    from quixstreams import Application
    from quixstreams.sinks import BatchingSink

    def write(_: Any, batch: Any) -> None:
        name = f"{output}/{batch.partition}-{batch.start_offset}.parquet"
        pq.write_table(pa.Table.from_pylist([item.value for item in batch]), name)

    def kept(value: Any) -> list[Any]:
        posts = value if isinstance(value, list) else [value]
        return [post for post in posts if is_guarani(post["text"])]

    app = Application(broker, consumer_group=topic, auto_offset_reset="earliest", commit_interval=1)
    sink = type("ParquetSink", (BatchingSink,), {"write": write})()
    app.dataframe(app.topic(topic)).apply(kept, expand=True).sink(sink)
    app.run()


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    pipelines: dict[str, Any] = {"datatrove": datatrove, "quix": quix}
    pipelines[name](*arguments)
