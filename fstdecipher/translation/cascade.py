"""The paper's method: EM over the edit cascade, with the English sentence and the alignment summed out."""

import time

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats
from fstdecipher.channel.edits import Edits
from fstdecipher.channel.links import CHOICES, Links, best_in_rows
from fstdecipher.channel.phrases import Phrases
from fstdecipher.errors import DecipherError
from fstdecipher.progress import log
from fstdecipher.text.bitext import Bitext
from fstdecipher.text.symbols import FIRST, UNKNOWN, Text
from fstdecipher.training.em import MAX_PARAMETERS
from fstdecipher.training.problem import Problem
from fstdecipher.translation.material import Material

_UNPAIRED_TOP, _PAIRED_TOP = 600, 4000
_UNPAIRED_TOKENS = 100_000


def train_cascade(problem: Problem, material: Material, known: Links) -> tuple[Links, Phrases]:
    """Rarer words than the top ones are pooled as unknown, and pass through.

    It starts from the `known` links of the pairs, since from a flat start it may never learn to swap.
    """
    began, options, engine = time.monotonic(), problem.options, problem.engine
    top = options.max_top or (_UNPAIRED_TOP if material.foreign.length else _PAIRED_TOP)
    foreign, english = _shortest(material.foreign).top(top), material.english.top(top)
    shape = len(foreign.symbols), len(english.symbols)
    if shape[0] * shape[1] > MAX_PARAMETERS:
        raise DecipherError(f"--method em would have over {MAX_PARAMETERS:,} parameters. Lower --max-top.")
    pairs = Bitext.of(material.pairs.foreign.top(top), material.pairs.english.top(top))
    entries = material.entries.joint[: shape[0], : shape[1]].toarray()
    bigrams = problem.pair_model.restricted(np.arange(shape[1])).dense() + 1e-12
    bigrams /= bigrams.sum(axis=1, keepdims=True)

    def step(state: tuple[Edits, float], _: int) -> tuple[Edits, float]:
        edits = state[0].normalised()
        paired, unpaired = engine.paired_edits(pairs, edits), engine.unpaired_edits(bigrams, foreign, edits)
        counts = Edits(*map(np.add, paired[0], unpaired[0]))
        return counts._replace(substitute=counts.substitute + entries), paired[1] + unpaired[1]

    start = Edits.starting_from(_start(material, top) + 10 * known.joint[: shape[0], : shape[1]].toarray())
    iterations = options.iterations or (40 if foreign.length else 10)
    counts, log_likelihood = problem.checkpoint.loop("EM", (start, 0.0), step, iterations)
    links = _as_links(counts, material.shape)
    log_likelihood *= len(problem.cipher.tokens) / (len(foreign.tokens) + len(pairs.foreign.tokens))
    problem.report("EM", links.channel(), iterations, log_likelihood, began)
    return links, _as_rules(counts.normalised(), links, options.exponent if foreign.length else 1)


def _shortest(text: Text) -> Text:
    lines = np.argsort(text.line_lengths, kind="stable")
    lines = lines[np.cumsum(text.line_lengths[lines]) <= _UNPAIRED_TOKENS]
    if len(lines) < text.line_count:
        log.warning("--method em learns from the %s shortest foreign sentences only.", f"{len(lines):,}")
    return text.taking(lines)


def _start(material: Material, top: int) -> Floats:
    """Words of like frequency and spelling begin closer."""
    theirs, ours = ((text.top(top).counts + 1) / len(text.tokens) for text in (material.all_foreign, material.english))
    alike = material.alike[: len(theirs), : len(ours)].toarray()
    weights = (np.exp(-np.abs(np.log(theirs[:, None] / ours))) + 0.01) * (1 + 30 * alike)
    weights[:, 0] = theirs
    return np.asarray(weights)


def _as_links(counts: Edits, shape: tuple[int, int]) -> Links:
    joint = np.pad(counts.substitute[FIRST:, FIRST:], (FIRST, 0))
    links = best_in_rows(sparse.csr_array(joint * (joint > 0.002 * joint.sum(axis=1, keepdims=True))), CHOICES)
    links.resize(shape)
    lone = counts.substitute[:, 0], counts.delete[:, 1]
    return Links(
        links, *(np.pad(side[FIRST:], (FIRST, size - len(side))) for side, size in zip(lone, shape, strict=True))
    )


def _as_rules(edits: Edits, links: Links, exponent: float) -> Phrases:
    """The cascade as rules of one word a side, for the decoder."""
    (move_on, insert), (copy, swap), (foreign, english) = edits.insert, edits.swap, links.joint.nonzero()
    spurious = np.flatnonzero(links.lone_foreign > 0.05 * links.foreign_totals)
    silent = np.argsort(-links.lone_english, kind="stable")[:CHOICES]
    silent = silent[(silent > UNKNOWN) & (links.lone_english[silent] > 0)]
    probs = [
        edits.substitute[foreign, english] * edits.delete[english, 0] * move_on * copy,
        edits.substitute[spurious, 0] * insert * copy,
        edits.delete[silent, 1],
    ]
    return Phrases.none(exponent * float(np.log(swap / copy**2))).plus(
        np.r_[foreign, spurious, 0 * silent],
        np.r_[english, 0 * spurious, silent],
        exponent * np.log(np.concatenate(probs)),
    )
