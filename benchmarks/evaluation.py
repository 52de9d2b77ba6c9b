"""Times `ysyry evaluate` beside sacreBLEU's own command, and checks that their scores agree.

python -m benchmarks.evaluation [DATA]

The systems are the Spanish side of Jojajovai with words dropped, replaced and moved at random.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import YSYRY, timed
from benchmarks.stream import DATA
from ysyry.core.texts import read_lines

# Systems and lines.
_SIZES = ((1, 10), (1, 200), (1, 1000), (5, 5000))
_SACREBLEU = Path(YSYRY).with_name("sacrebleu")


def damaged(lines: list[str], rate: float, seed: int) -> list[str]:
    chance = random.Random(seed)
    vocabulary = " ".join(lines).split()
    result = []
    for line in lines:
        words = [
            chance.choice([word[:-1], word.upper(), *chance.sample(vocabulary, 2)])
            if chance.random() < rate
            else word
            for word in line.split()
            if chance.random() > rate / 4
        ]
        if words and chance.random() < 2 * rate:
            start = chance.randrange(len(words))
            block = [words.pop(start) for _ in range(min(3, len(words) - start))]
            place = chance.randint(0, len(words))
            words[place:place] = block
        result.append(" ".join(words))
    return result


def main(data: Path) -> None:
    spanish = read_lines(data / "parallel/jojajovai.dev.es")
    print("systems  lines  ysyry  sacreBLEU  ratio  largest difference")
    with tempfile.TemporaryDirectory() as folder:
        for systems, count in _SIZES:
            lines = spanish[:count]
            texts = [lines, *(damaged(lines, 0.2 + 0.05 * n, n) for n in range(systems))]
            reference, *files = paths = [Path(folder, f"{n}.es") for n in range(len(texts))]
            for path, text in zip(paths, texts, strict=True):
                path.write_text("\n".join(text) + "\n", "utf-8")
            command: list[str | Path] = [YSYRY, "evaluate", *files, "-r", reference]
            ours, output = min(timed(*command, "--json") for _ in range(3))
            command = [_SACREBLEU, reference, "-i", *files, "-m", "bleu", "chrf", "ter"]
            runs = 3 if systems == 1 else 1
            theirs, expected = min(timed(*command, "-w", "4", "-f", "json") for _ in range(runs))
            peer = json.loads(expected)
            scores = (
                [each["score"] for each in peer]
                if systems == 1
                else [float(each[name]) for each in peer for name in ("BLEU", "chrF2", "TER")]
            )
            rows = map(json.loads, output.splitlines())
            found = [row[name] for row in rows for name in ("bleu", "chrf", "ter")]
            gap = max(abs(a - b) for a, b in zip(found, scores, strict=True))
            print(f"{systems:7}{count:7}{ours:7.2f}{theirs:11.2f}{theirs / ours:7.1f}  {gap:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else DATA))
