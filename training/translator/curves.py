"""A run's learning curves, as a table and a picture."""

import csv
from pathlib import Path

from matplotlib.figure import Figure

from ysyry.training.translator.folder import CURVE_PLOT, CURVE_TABLE, Record
from ysyry.training.translator.recipe import NAMES

_STYLES = {"gn": {"color": "#0072b2", "marker": "o"}, "es": {"color": "#d55e00", "marker": "s"}}


def write_curves(record: Record, path: Path) -> None:
    into, curve = record.recipe.into, record.curve
    with (path / CURVE_TABLE).open("w", newline="") as file:
        writer = csv.writer(file)
        scores = [f"{metric}_into_{code}" for metric in ("chrf", "bleu") for code in into]
        writer.writerow(["step", "epochs", "minutes", "loss", *scores])
        for point in curve:
            figures = (round(value, 3) for value in (point.epochs, point.minutes, point.loss))
            writer.writerow([point.step, *figures, *point.chrf.values(), *point.bleu.values()])
    figure = Figure((11, 3.4), layout="constrained")
    loss, chrf, bleu = figure.subplots(1, 3)
    minutes = [point.minutes for point in curve]
    loss.plot(minutes, [point.loss for point in curve], color="#333333", marker=".")
    for code in into:
        style = _STYLES[code] | {"label": f"into {NAMES[code]}"}
        chrf.plot(minutes, [point.chrf[code] for point in curve], **style)
        bleu.plot(minutes, [point.bleu[code] for point in curve], **style)
    for axes, title in ((loss, "Training loss"), (chrf, "Dev chrF"), (bleu, "Dev BLEU")):
        axes.set(title=title, xlabel="Minutes")
        axes.grid(alpha=0.3)
        if record.best:
            axes.axvline(record.best.minutes, color="#777777", linestyle=":", label="kept")
    chrf.legend(frameon=False)
    figure.savefig(path / CURVE_PLOT)
