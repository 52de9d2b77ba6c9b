"""The network that a run starts from: a small new one, or a pretrained one."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from ysyry.core.errors import InputError
from ysyry.training.translator.material import Pair
from ysyry.training.translator.recipe import HEAD_WIDTH, Recipe
from ysyry.training.translator.subwords import END, PAD, UNKNOWN, Subwords

# Those that CTranslate2 converts, and whose tokenizers are one file. NLLB-200 is an `m2m_100`.
_FAMILIES = ("m2m_100", "t5", "mt5", "umt5")
# On sentences, fused attention gains little on a GPU, and its backward pass is slow on a CPU.
_BUILT_WITH = {"dtype": torch.float32, "attn_implementation": "eager"}


class Network(NamedTuple):
    model: Any
    subwords: Subwords

    def save(self, path: Path) -> None:
        """As Transformers reads it."""
        self.model.save_pretrained(path)
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=self.subwords.tokenizer,
            bos_token=PAD,
            eos_token=END,
            pad_token=PAD,
            unk_token=UNKNOWN,
        ).save_pretrained(path)


def starting(recipe: Recipe, pairs: list[Pair]) -> Network:
    texts = [side for pair in pairs for side in pair]
    if recipe.pretrained:
        return _pretrained(recipe.pretrained, texts)
    subwords = Subwords.learn(texts, recipe.subwords)
    # T5 knows places only relative to each other, and so soon learns to copy names and loans.
    config = transformers.T5Config(
        vocab_size=subwords.tokenizer.get_vocab_size(),
        d_model=recipe.width,
        d_kv=HEAD_WIDTH,
        d_ff=4 * recipe.width,
        num_layers=recipe.layers,
        num_heads=recipe.width // HEAD_WIDTH,
        pad_token_id=subwords.id(PAD),
        eos_token_id=subwords.id(END),
        decoder_start_token_id=subwords.id(PAD),
    )
    network = Network(from_config(config.to_dict()), subwords)
    for path in recipe.vectors:
        _seed_embeddings(network, Path(path))
    return network


def from_config(config: dict[str, Any]) -> Any:
    built = transformers.AutoConfig.for_model(**config)
    return transformers.AutoModelForSeq2SeqLM.from_config(built, **_BUILT_WITH)


def set_dropout(model: Any, share: float) -> None:
    """On each block's output only. Drawing the inner masks too takes a third of a CPU's time."""
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0 if "DenseReluDense" in name else share
        elif isinstance(getattr(module, "dropout", None), float):
            module.dropout = 0.0


def _pretrained(name: str, texts: list[str]) -> Network:
    try:
        family = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).model_type
        if family not in _FAMILIES:
            raise InputError(f"{name} is a {family} model; fine-tuning takes NLLB-200, T5 or mT5")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, **_BUILT_WITH)
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"the pretrained model {name} cannot be loaded: {error}") from error
    counts = Counter("".join(texts))
    known = tokenizer.get_vocab_size()
    subwords = Subwords(tokenizer).completed(c for c, count in counts.items() if count > 1)
    if (size := subwords.tokenizer.get_vocab_size()) > known:
        # Spare rows past the old vocabulary were trained never to be said.
        model.resize_token_embeddings(known)
    model.resize_token_embeddings(size)
    return Network(model, subwords)


def _seed_embeddings(network: Network, path: Path) -> None:
    """A subword starts near the words that hold it, the more so the more of them it makes up."""
    from ysyry.training.vectors.files import load
    from ysyry.training.vectors.space import unit

    space, weights = load(path), network.model.get_input_embeddings().weight.data
    words = [*space.words, *(word.capitalize() for word in space.words)]
    pieces = network.subwords.encode(words)
    counts = np.fromiter(map(len, pieces), np.int64)
    rows = np.repeat(np.arange(len(words)) % len(space.words), counts)
    shares = torch.sparse_coo_tensor(
        torch.from_numpy(np.stack([np.concatenate(pieces), rows])),
        torch.from_numpy(np.repeat(1 / np.maximum(counts, 1) ** 4, counts)).float(),
        (len(weights), len(space.words)),
        check_invariants=True,
    )
    sums = shares @ torch.from_numpy(unit(space.directions - space.directions.mean(axis=0)))
    # A random rotation fits any size of vector to the network's width.
    turned = sums @ torch.nn.init.orthogonal_(torch.empty(sums.shape[1], weights.shape[1]))
    is_seen = sums.any(dim=1)
    seeds = torch.nn.functional.normalize(turned[is_seen]) * weights.shape[1] ** 0.5
    # Some noise stays, or the subwords of one rare word could not be told apart.
    weights[is_seen] = 0.8 * seeds + 0.6 * weights[is_seen]
