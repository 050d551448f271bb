"""The geometry of the report's figures. The template draws them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from fstdecipher.channel.table import Channel
from fstdecipher.decoding.translations import Translation
from fstdecipher.lm.marginals import word_frequencies
from fstdecipher.model import Model
from fstdecipher.text.symbols import FIRST
from fstdecipher.training.problem import Snapshot, Stage

_HEAT_CODES, _HEAT_RIVALS = 26, 6
_CHARACTER = 8.5  # pixels, in the page's fixed-width font


class Chart(NamedTuple):
    title: str
    low: str
    high: str
    points: list[tuple[float, float, str]]
    """Each stage's place, from 0 to 1 across and up, and its value in words."""


def charts(stages: Sequence[Stage]) -> list[Chart]:
    def chart(title: str, values: list[float], least: float, form: str) -> Chart:
        span, across = (max(values) - least) or 1, np.linspace(0, 1, len(values))
        points = [
            (float(x), (value - least) / span, f"{stage.name}: {value:{form}}")
            for x, value, stage in zip(across, values, stages, strict=True)
        ]
        return Chart(title, f"{least:{form}}", f"{max(values):{form}}" * (max(values) > least), points)

    if len(stages) < 2:
        return []
    likelihoods = [stage.log_likelihood for stage in stages]
    return [
        chart("Log likelihood a symbol", likelihoods, min(likelihoods), ".2f"),
        chart("Free parameters", [stage.free_parameters for stage in stages], 0, ","),
        chart("Fixed arcs", [stage.fixed_arcs for stage in stages], 0, ","),
    ]


class HeatMap(NamedTuple):
    codes: list[str]
    words: list[str]
    frames: list[tuple[str, list[tuple[int, int, float, bool]]]]
    """Each stage's name, and its cells: row, column, P(code | word), and whether the arc is fixed."""


def heat_map(model: Model) -> HeatMap:
    """The commonest codes, against the words that they end with and then those that once competed most."""
    last, frequencies = model._channel, word_frequencies(model._lm)
    codes = np.arange(FIRST, min(FIRST + _HEAT_CODES, last.shape[0]))
    frames = {
        f"Stage {n}: {s.name}": shot for n, (s, shot) in enumerate(zip(model.stages, model._snapshots, strict=False), 1)
    }
    frames["Final"] = Snapshot(last, model._snapshots[-1].fixed if model._snapshots else np.zeros(0, np.bool_))

    def within(channel: Channel) -> Channel:
        return channel.keeping(np.isin(channel.codes, codes) & (channel.words >= FIRST) & (channel.probs >= 0.005))

    words = list(dict.fromkeys(last.best_words(last.probs * frequencies[last.words])[codes].tolist()))
    weight = np.zeros(last.word_count)
    for channel in (within(frame.channel) for frame in frames.values()):
        np.add.at(weight, channel.words, channel.probs * frequencies[channel.words])
    weight[words] = 0
    words += [word for word in np.argsort(-weight, kind="stable")[:_HEAT_RIVALS].tolist() if weight[word]]

    def cells(frame: Snapshot) -> list[tuple[int, int, float, bool]]:
        channel, fixed = within(frame.channel), set(np.flatnonzero(frame.fixed).tolist())
        arcs = zip(channel.codes.tolist(), channel.words.tolist(), channel.probs.tolist(), strict=True)
        return [(code - FIRST, words.index(word), prob, code in fixed) for code, word, prob in arcs if word in words]

    names = [model._codes[code].replace(" ", "␣") for code in codes], [model._lm.words[word] for word in words]
    return HeatMap(*names, [(name, cells(frame)) for name, frame in frames.items()])


class Ribbons(NamedTuple):
    """A sentence above its translation. A phrase is its text, its left edge and its width."""

    width: float
    foreign: list[tuple[str, float, float]]
    english: list[tuple[str, float, float]]
    links: list[tuple[int, int]]


def ribbons(translation: Translation) -> Ribbons:
    spans = sorted((begin, end) for begin, end, _ in translation.alignment if end > begin)
    said = [step for step in translation.alignment if step[2]]

    def row(phrases: list[str]) -> list[tuple[str, float, float]]:
        widths = [_CHARACTER * cell_len(phrase) + 8 for phrase in phrases]
        return list(zip(phrases, np.cumsum([0, *np.add(widths, 6)]).tolist(), widths, strict=False))

    foreign, english = row([" ".join(translation.foreign[a:b]) for a, b in spans]), row([step[2] for step in said])
    links = [(spans.index((begin, end)), at) for at, (begin, end, _) in enumerate(said) if end > begin]
    return Ribbons(max(left + width for _, left, width in foreign + english), foreign, english, links)
