"""A training run: steps until its budget is spent, with evaluations and checkpoints between."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch
import transformers
from ctranslate2.converters import TransformersConverter
from tokenizers import Tokenizer

from ysyry.core.errors import InputError
from ysyry.training.evaluation import Settings, Translations, evaluate
from ysyry.training.translator import folder, networks
from ysyry.training.translator.back_translation import back_translated
from ysyry.training.translator.batches import Batch, Examples
from ysyry.training.translator.curves import write_curves
from ysyry.training.translator.folder import Point, Record
from ysyry.training.translator.learner import Learner
from ysyry.training.translator.material import Material, Pair
from ysyry.training.translator.recipe import Language, other
from ysyry.training.translator.subwords import Subwords
from ysyry.training.translator.translating import Engine

_EVALUATIONS = 10
_CHECKPOINT_SECONDS = 300
# A step mixes batches of several lengths; one length alone pulls the network its own way.
_BATCHES_A_STEP = 3
_LEAST_STEPS_AN_EPOCH = 20
# Until the data has come a few times there is nothing to overfit, and dropout only slows.
_EPOCHS_WITHOUT_DROPOUT = 3
# By then the model is good enough to teach itself, and has time left to learn from it.
_BACK_TRANSLATE_AT, _BACK_TRANSLATION_SHARE = 0.5, 0.05


class Setting(NamedTuple):
    """`started` is when the command began, on the monotonic clock."""

    device: str | None
    threads: int
    started: float
    stop: threading.Event
    on_step: Callable[[float], object] = lambda progress: None
    on_evaluation: Callable[[Point, bool], object] = lambda point, is_best: None


@dataclass
class _Place:
    """How far a run has come. A round is one shuffle of the examples."""

    step: int = 0
    epochs: float = 0
    seconds: float = 0
    round: int = 0
    batch: int = 0
    synthetic: dict[Language, list[Pair]] = field(default_factory=dict)


class Run:
    def __init__(self, path: Path, record: Record, material: Material, setting: Setting) -> None:
        """Goes on from the folder's checkpoint, if it has one."""
        self._path, self._record, self._material, self._setting = path, record, material, setting
        device = setting.device or ("cuda" if torch.cuda.is_available() else "cpu")
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("PyTorch finds no GPU here; leave out --device")
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        torch.set_num_threads(setting.threads)
        torch.manual_seed(record.recipe.seed)
        saved = _read_checkpoint(path / folder.CHECKPOINT)
        if saved:
            subwords = Subwords(Tokenizer.from_str(saved["subwords"]))
            self._network = networks.Network(networks.from_config(saved["config"]), subwords)
        else:
            self._network = networks.starting(record.recipe, material.train)
        self._learner = Learner(self._network.model, record.recipe, device)
        self._place = msgspec.json.decode(saved.get("place", b"{}"), type=_Place)
        self._began = setting.started - self._place.seconds
        self._losses: list[float] = []
        if saved:
            self._learner.restore(saved["learner"])
        if record.inputs[-1:] != [material.record]:
            record.inputs.append(material.record)
            # The dev pairs may be others now.
            if record.best:
                scores = self._scores(path)
                record.best = replace(record.best, chrf=scores["chrf"], bleu=scores["bleu"])

    @property
    def progress(self) -> float:
        budget = self._record.budget
        minutes = (time.monotonic() - self._began) / 60
        return min(max(minutes / budget.minutes, self._place.epochs / budget.epochs), 1)

    def train(self) -> bool:
        """Returns whether the budget is spent. Otherwise it was stopped, and can be resumed."""
        if self._place.step and self.progress == 1 and self._record.best:
            return True
        recipe = self._record.recipe
        mark, saved_at = int(self.progress * _EVALUATIONS), time.monotonic()
        for batches in self._steps():
            if not recipe.pretrained:
                is_repeating = self._place.epochs >= _EPOCHS_WITHOUT_DROPOUT
                networks.set_dropout(self._network.model, recipe.dropout * is_repeating)
            self._losses.append(self._learner.step(batches, self._place.step, self.progress))
            self._place.step += 1
            self._setting.on_step(progress := self.progress)
            is_due = int(progress * _EVALUATIONS) > mark or progress == 1
            if is_due:
                self._evaluate()
                mark = int(self.progress * _EVALUATIONS)
            is_over = progress == 1 or self._setting.stop.is_set()
            if is_due or is_over or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                self._checkpoint()
                saved_at = time.monotonic()
            if is_over:
                break
        return progress == 1

    def _steps(self) -> Iterator[list[Batch]]:
        place, recipe = self._place, self._record.recipe
        examples = self._examples()
        for number in count(place.round):
            place.round = number
            tokens = min(recipe.batch_tokens, examples.tokens // _LEAST_STEPS_AN_EPOCH)
            batches = examples.epoch(max(tokens // _BATCHES_A_STEP, 1), (recipe.seed, number))
            while chosen := batches[place.batch : place.batch + _BATCHES_A_STEP]:
                place.batch += len(chosen)
                place.epochs += len(chosen) / len(batches)
                yield list(map(examples.batch, chosen))
                if self._should_back_translate():
                    self._back_translate()
                    examples = self._examples()
                    break
            place.batch = 0

    def _examples(self) -> Examples:
        pairs, synthetic = self._material.train, self._place.synthetic
        return Examples(
            self._network.subwords,
            {into: pairs + synthetic.get(into, []) for into in self._record.recipe.into},
        )

    def _should_back_translate(self) -> bool:
        is_time = self.progress >= _BACK_TRANSLATE_AT and self._record.best is not None
        return is_time and bool(self._material.alone) and not self._place.synthetic

    def _back_translate(self) -> None:
        engine, alone = Engine(self._path, "cpu", self._setting.threads), self._material.alone
        seconds = self._record.budget.minutes * 60 * _BACK_TRANSLATION_SHARE / len(alone)
        # Made-up pairs that outnumber the real ones drown them.
        most = len(self._material.train) // 2
        for language, sentences in alone.items():
            deadline = time.monotonic() + seconds

            def should_stop(deadline: float = deadline) -> bool:
                return time.monotonic() > deadline or self._setting.stop.is_set()

            made = back_translated(engine, sentences, language, most, should_stop)
            self._place.synthetic[language] = made
            self._record.back_translated[language] = len(made)

    def _evaluate(self) -> None:
        """Through CTranslate2, so that the score is that of the model which users get."""
        place, record = self._place, self._record
        with tempfile.TemporaryDirectory(prefix=folder.STAGING, dir=self._path) as name:
            self._network.save(staged := Path(name))
            TransformersConverter(name).convert(str(staged / folder.ENGINE), quantization="int8")
            minutes = (time.monotonic() - self._began) / 60
            loss = sum(self._losses) / len(self._losses)
            point = Point(place.step, place.epochs, minutes, loss, **self._scores(staged))
            if is_best := record.best is None or point.merit > record.best.merit:
                record.best = point
                # Only the weights differ from one save to the next, so no mix of files is wrong.
                (self._path / folder.ENGINE).mkdir(exist_ok=True)
                for file in [file for file in staged.rglob("*") if file.is_file()]:
                    file.replace(self._path / file.relative_to(staged))
        self._losses.clear()
        record.curve.append(point)
        folder.write_record(record, self._path)
        write_curves(record, self._path)
        self._setting.on_evaluation(point, is_best)

    def _scores(self, path: Path) -> dict[str, dict[str, float]]:
        engine, dev = Engine(path, "cpu", self._setting.threads), self._material.dev
        scores: dict[str, dict[str, float]] = {"chrf": {}, "bleu": {}}
        for into in self._record.recipe.into:
            lines = engine.translate([getattr(pair, other(into)) for pair in dev], into, beam=1)
            translations = Translations.of({"": lines}, [getattr(pair, into) for pair in dev])
            [result] = evaluate(translations, Settings(tuple(scores), resamples=0)).results
            for metric, estimate in result.scores.items():
                scores[metric][into] = round(estimate.value, 2)
        return scores

    def _checkpoint(self) -> None:
        self._place.seconds = time.monotonic() - self._began
        state = {
            "config": self._network.model.config.to_dict(),
            "subwords": self._network.subwords.tokenizer.to_str(),
            "learner": self._learner.state(),
            "place": msgspec.json.encode(self._place),
        }
        folder.write_record(self._record, self._path)
        with folder.replacing(self._path / folder.CHECKPOINT) as file:
            torch.save(state, file)


def _read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        return dict(torch.load(path, "cpu", weights_only=True)) if path.exists() else {}
    except Exception as error:
        raise InputError(
            f"{path} cannot be read ({type(error).__name__}); start from the best model with "
            f"--pretrained {path.parent} and another --output"
        ) from error
