"""Cuts text into a model's subwords, and tells the model which way to translate."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from ysyry.core.errors import InputError
from ysyry.training.translator.recipe import Language, other

PAD, END, UNKNOWN = "<pad>", "</s>", "<unk>"
TAGS = {"gn": "<2gn>", "es": "<2es>"}
_NLLB_CODES = {"gn": "grn_Latn", "es": "spa_Latn"}
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_LETTERS = "'’¿¡“”«»áéíóúýüñãẽĩõũỹÁÉÍÓÚÝÜÑÃẼĨÕŨỸ\u0303"
# A word, with its puso and its marks; otherwise one digit or sign. Numbers are copied by digits.
_PIECE = r"▁?(?:[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)*|[^▁])"


class Subwords:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A text that holds `</s>` or a tag is only text.
        tokenizer.encode_special_tokens = True
        self._is_nllb = all(
            tokenizer.token_to_id(code) is not None for code in _NLLB_CODES.values()
        )

    @classmethod
    def load(cls, path: Path) -> "Subwords":
        return cls(Tokenizer.from_str(path.read_text("utf-8")))

    @classmethod
    def learn(cls, texts: Sequence[str], size: int) -> "Subwords":
        """Loses nothing: a character that it has not learned is spelled in bytes."""
        tokenizer = Tokenizer(models.BPE(unk_token=UNKNOWN, byte_fallback=True))
        tokenizer.normalizer = normalizers.NFC()
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.Metaspace(), pre_tokenizers.Split(Regex(_PIECE), "isolated")]
        )
        tokenizer.decoder = decoders.Sequence(
            [decoders.ByteFallback(), decoders.Metaspace(), decoders.Fuse()]
        )
        special = [PAD, END, UNKNOWN, *TAGS.values()]
        # The library's own choice among equally rare characters changes from run to run.
        alphabet = {"▁", *_LETTERS, *(c for c, _ in Counter("".join(texts)).most_common(150))}
        trainer = trainers.BpeTrainer(
            vocab_size=size - len(_BYTES),
            min_frequency=2,
            limit_alphabet=len(alphabet),
            initial_alphabet=sorted(alphabet),
            special_tokens=special,
            show_progress=False,
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(_with_pieces(tokenizer, _BYTES))

    def completed(self, characters: Iterable[str]) -> "Subwords":
        """A pretrained model's subwords, with the tags and each character that they would lose."""
        model = self.tokenizer.model
        wanted = "".join(sorted({*characters, *_LETTERS}))
        if self.tokenizer.normalizer:
            wanted = self.tokenizer.normalizer.normalize_str(" ".join(wanted))
        lost = [
            c for c in dict.fromkeys(wanted) if not c.isspace() and model.token_to_id(c) is None
        ]
        unknown = self.tokenizer.token_to_id(UNKNOWN)
        lost = [c for c in lost if unknown in self.encode([c])[0]]
        tokenizer = _with_pieces(self.tokenizer, lost)
        if not self._is_nllb:
            tokenizer.add_special_tokens(list(TAGS.values()))
        return Subwords(tokenizer)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        found = self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [each.ids for each in found]

    def decode(self, lines: Sequence[Sequence[int]]) -> list[str]:
        texts: list[str] = self.tokenizer.decode_batch(lines)
        return texts

    def source_start(self, into: Language) -> list[int]:
        return [self.id(_NLLB_CODES[other(into)] if self._is_nllb else TAGS[into])]

    def target_start(self, into: Language) -> list[int]:
        return [self.id(_NLLB_CODES[into])] if self._is_nllb else []

    def id(self, token: str) -> int:
        if (number := self.tokenizer.token_to_id(token)) is None:
            raise InputError(f"the model's tokenizer has no {token}")
        return int(number)


def _with_pieces(tokenizer: Tokenizer, pieces: Sequence[str]) -> Tokenizer:
    """As subwords proper. The library's own added tokens would each bring a space with them."""
    described: dict[str, Any] = json.loads(tokenizer.to_str())
    vocabulary = described["model"]["vocab"]
    # These keep their numbers only if they come first.
    added = [each["content"] for each in described["added_tokens"] if each["id"] >= len(vocabulary)]
    for piece in (*added, *pieces):
        if isinstance(vocabulary, dict):
            vocabulary.setdefault(piece, len(vocabulary))
        else:
            vocabulary.append([piece, -20.0])
    return Tokenizer.from_str(json.dumps(described))
