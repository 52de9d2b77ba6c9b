"""Translates with a trained model, through CTranslate2. It needs no PyTorch."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import ctranslate2

from ysyry.core.arrays import counted
from ysyry.core.errors import InputError
from ysyry.core.machine import cores
from ysyry.parallel.sentences import one_line, split_sentences
from ysyry.training.translator import folder
from ysyry.training.translator.consensus import most_typical
from ysyry.training.translator.recipe import BEAM, NAMES, Language, other
from ysyry.training.translator.subwords import END, Subwords
from ysyry.training.translator.typing_forms import as_source, pieces

# Training sees no longer sentence, so one is translated in parts.
_LONGEST_SENTENCE = 400
_BATCH_TOKENS = 1024
# A small model falls into loops, so no run of this many subwords may come twice, unless one does in
# the source, as in `1.000.000`.
_REPEAT = 4
# Above 1, to offset a beam's liking for short translations.
_LENGTH_PENALTY = 1.5
_SAMPLING = {"beam_size": 1, "sampling_topk": 8, "sampling_temperature": 0.7}


class Translator:
    """`path` is a folder from `ysyry train translator`."""

    def __init__(self, path: Path | str, device: str = "cpu", threads: int | None = None) -> None:
        path = Path(path)
        self.into = folder.read_record(path).recipe.into
        try:
            self._engine = Engine(path, device, threads or cores())
        except (RuntimeError, ValueError, OSError) as error:
            raise InputError(f"{path} cannot be loaded on the {device}: {error}") from error

    def direction_for(self, texts: Sequence[str]) -> Language:
        """Into Spanish if most of the texts are Guaraní or Jopara, and otherwise into Guaraní."""
        if len(self.into) == 1:
            return self.into[0]
        from ysyry.langid import identify

        labels = counted(identify(texts[:: len(texts) // 2000 + 1])["label"])
        return "es" if labels["gn"] + labels["jopara"] > labels["other"] else "gn"

    def translate(
        self, texts: Sequence[str], into: Language, beam: int = BEAM, samples: int = 0
    ) -> list[str]:
        """One line for each text, made sentence by sentence.

        With `samples`, it draws that many translations in place of a beam, and takes the most
        typical.
        """
        if isinstance(texts, str):
            raise TypeError("expected a list of texts")
        if into not in self.into:
            known = " and ".join(f"{NAMES[code]} ({code})" for code in self.into)
            raise InputError(f"this model translates only into {known}")
        parts = [list(_parts(text)) for text in texts]
        distinct = list(dict.fromkeys(part for each in parts for part, is_text in each if is_text))
        done = dict(
            zip(distinct, self._engine.translate(distinct, into, beam, samples), strict=True)
        )
        return [" ".join(done.get(part, part) for part, _ in each) for each in parts]


class Engine:
    """Takes sentences as they are. `threads` batches run at once, which beats sharing each one."""

    def __init__(self, path: Path, device: str, threads: int) -> None:
        self._subwords = Subwords.load(path / folder.TOKENIZER)
        ctranslate2.set_random_seed(0)
        self._model = ctranslate2.Translator(
            str(path / folder.ENGINE),
            device,
            compute_type="auto",
            inter_threads=threads if device == "cpu" else 1,
            intra_threads=1,
        )

    def translate(
        self, sentences: Sequence[str], into: Language, beam: int, samples: int = 0
    ) -> list[str]:
        subwords, name = self._subwords, self._subwords.tokenizer.id_to_token
        shouted = [sentence.isupper() and " " in sentence for sentence in sentences]
        texts = [
            as_source(sentence.capitalize() if is_shouted else sentence, other(into))
            for sentence, is_shouted in zip(sentences, shouted, strict=True)
        ]
        start = subwords.source_start(into)
        sources = [[*map(name, start + ids), END] for ids in subwords.encode(texts)]
        prefix = list(map(name, subwords.target_start(into)))
        batches = list(_batches(sources))
        search = _SAMPLING | {"num_hypotheses": samples} if samples else {"beam_size": beam}
        pending = [
            self._model.translate_batch(
                [sources[row] for row in rows],
                [prefix] * len(rows) if prefix else None,
                max_decoding_length=2 * len(sources[rows[0]]) + 10,
                no_repeat_ngram_size=0 if _repeats(sources[rows[0]]) else _REPEAT,
                length_penalty=_LENGTH_PENALTY,
                min_decoding_length=len(prefix) + 1,
                disable_unk=True,
                asynchronous=True,
                **search,
            )
            for rows in batches
        ]
        found = [""] * len(sources)
        for rows, results in zip(batches, pending, strict=True):
            for row, result in zip(rows, results, strict=True):
                line = most_typical(list(map(self._text, result.result().hypotheses)))
                found[row] = line.upper() if shouted[row] else line
        return found

    def _text(self, pieces: list[str]) -> str:
        ids = map(self._subwords.tokenizer.token_to_id, pieces)
        return one_line(self._subwords.decode([[each for each in ids if each is not None]])[0])


def _repeats(source: list[str | None]) -> bool:
    runs = [tuple(source[at : at + _REPEAT]) for at in range(len(source))]
    return len(set(runs)) < len(runs)


def _batches(sources: list[list[str | None]]) -> Iterator[list[int]]:
    """Rows, longest first. Those that repeat themselves go apart from the others."""
    kinds = [(_repeats(source), len(source)) for source in sources]
    order = sorted(range(len(sources)), key=kinds.__getitem__, reverse=True)
    for repeats in (True, False):
        rows = (row for row in order if kinds[row][0] == repeats)
        for first in rows:
            yield [first, *islice(rows, _BATCH_TOKENS // len(sources[first]))]


def _parts(text: str) -> Iterator[tuple[str, bool]]:
    for sentence in split_sentences(text):
        for part, is_text in pieces(sentence):
            if is_text and len(part) > _LONGEST_SENTENCE:
                lines = textwrap.wrap(part, _LONGEST_SENTENCE * 2 // 3, break_on_hyphens=False)
                yield from ((line, True) for line in lines)
            else:
                yield part, is_text
