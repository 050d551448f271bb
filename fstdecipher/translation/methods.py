"""The three methods of learning a translation."""

import time

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats
from fstdecipher.channel.links import Links
from fstdecipher.channel.phrases import Phrases, phrases_at
from fstdecipher.engines.alignment import Aligner, align, diagonal_jumps
from fstdecipher.training.problem import Problem
from fstdecipher.translation.cascade import train_cascade
from fstdecipher.translation.extraction import PhraseCounts, Weights, weigh
from fstdecipher.translation.matching import Knowledge, match_sentences, unigram_log_likelihood
from fstdecipher.translation.material import Material
from fstdecipher.translation.neighbours import links_from_neighbours

_FLAT_ITERATIONS, _ITERATIONS = 3, 9


def learn_rules(problem: Problem, material: Material) -> tuple[Links, Phrases]:
    found = _from_pairs(problem, material)
    if problem.options.method == "em":
        return train_cascade(problem, material, found.links)
    if material.foreign.length:
        seed = links_from_neighbours(problem, material, found.links)
        if problem.options.method == "iterative":
            links = seed + found.links + Links.of(material.alike)
            found = Knowledge(links, PhraseCounts.of_words(links))
        else:
            found = match_sentences(problem, material, seed, found.links)
    weights = Weights.preset("paired" if len(material.pairs) > material.foreign.line_count else "unpaired")
    return found.links, weigh(found.phrases.plus(_entry_phrases(material)), found.links, weights)


def _entry_phrases(material: Material) -> PhraseCounts:
    entries = material.dictionary
    foreign, english = (
        phrases_at(s.tokens, s.boundaries[:-1] + 1, s.line_lengths) for s in (entries.foreign, entries.english)
    )
    return PhraseCounts(foreign, english, 2 + material.all_foreign.counts[foreign[:, 0]] / 2 * (foreign[:, 1] == 0))


def _from_pairs(problem: Problem, material: Material) -> Knowledge:
    """EM on P(foreign | English) and its reverse. Word order counts for little at first, and is then learned."""
    began, pairs = time.monotonic(), material.pairs
    if not len(pairs):
        return Knowledge(material.entries, PhraseCounts.of_words(material.entries))
    counts = pairs.foreign.counts, pairs.english.counts
    hints = Links.of(sparse.csr_array(material.alike * np.minimum(counts[0], 0.5)[:, None])) + material.entries

    def step(state: tuple[Links, Floats], done: int) -> tuple[Links, Floats]:
        alignment = align(Aligner.of(state[0], counts, state[1]), pairs, least=0.01)
        return alignment.counted(pairs, material.shape) + hints, state[
            1
        ] if done < _FLAT_ITERATIONS else alignment.jumps + 1

    iterations = problem.options.iterations or _ITERATIONS
    links, jumps = problem.checkpoint.loop("Alignment", (hints, diagonal_jumps(0.1)), step, iterations)
    alignment = align(Aligner.of(links, counts, jumps), pairs, least=0.01)
    per_token = (alignment.gains[:, 0].sum() + unigram_log_likelihood(pairs.foreign)) / len(pairs.foreign.tokens)
    problem.report("Alignment", links.channel(), iterations, per_token * len(problem.cipher.tokens), began)
    return Knowledge(links, PhraseCounts.of(pairs, alignment).with_words(links))
