"""From foreign text, English text and sentence pairs to a translation model."""

from collections.abc import Mapping, Sequence

import numpy as np

from fstdecipher.channel.constraints import Constraints
from fstdecipher.channel.links import Links, best_in_rows
from fstdecipher.errors import OptionError
from fstdecipher.learning.setup import checkpoint_of, sample_of
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.lm.language import Language
from fstdecipher.model import Model
from fstdecipher.options import MAX_ORDER, Options, Reading, check_range
from fstdecipher.progress import log
from fstdecipher.text.files import FilePath, Sources, TextFile, expand_folders
from fstdecipher.text.keys import KeyEntry, read_entries
from fstdecipher.text.pairs import Pair
from fstdecipher.text.sentences import read_sentences
from fstdecipher.text.symbols import FIRST
from fstdecipher.training.problem import Deadline, Problem
from fstdecipher.translation.material import Material
from fstdecipher.translation.methods import learn_rules

_RUNNERS_UP = 4


def learn_translation(
    texts: Sequence[TextFile],
    pairs: Sequence[Pair],
    corpus: Sources,
    lm: NgramModel | None,
    options: Options,
    reading: Reading,
    deadline: Deadline,
) -> Model:
    options, files = options.for_kind("translation"), expand_folders(corpus)
    _check(options, reading)
    foreign = read_sentences(texts, "foreign", unwrap=True)
    if files or (pairs and lm is None):
        english = read_sentences((TextFile.read(file, None) for file in files), "english", unwrap=True)
    else:
        log.warning("With no --corpus, sentences sampled from the language model stand in, and translate far worse.")
        english = Language.open((), lm).sampled_sentences()
    material = Material.of(foreign, english, pairs, _entries(options.key))

    assert options.order
    ngrams, known = estimate(material.english, options.order, "word"), Constraints.none(*material.shape)
    inputs = {"text": material.foreign, "corpus": material.english, "pairs": material.pairs, "key": material.dictionary}
    checkpoint = checkpoint_of(options, deadline, dict(inputs))
    problem = Problem(ngrams, material.all_foreign, options, known, deadline=deadline, checkpoint=checkpoint)
    links, phrases = learn_rules(problem, material)
    if problem.must_stop:
        log.warning("Stopped early, with the best rules so far.")
    reason = f"Learned from {material.foreign.line_count:,} unpaired sentences and {len(pairs):,} pairs."
    return Model(
        "translation",
        options.method,
        _lexicon(links, material),
        "partial",
        f"{reason} A translation gets no other verdict; measure it with `fstdecipher score`.",
        tuple(problem.stages),
        ngrams,
        None,
        material.foreign.symbols,
        links.channel(),
        options.exponent,
        Reading(),
        tuple(problem.snapshots),
        phrases,
        dict(material.capitals) or {word: word.capitalize() for word in ("i", "i'm", "i'd", "i'll", "i've")},
        sample_of(material.all_foreign),
    )


def _check(options: Options, reading: Reading) -> None:
    check_range("order", options.order, 1, MAX_ORDER["word"])
    if options.cribs or options.restarts or options.init not in ("frequency", "random"):
        raise OptionError("Translation takes no --crib or --restarts, and only frequency or random for --init.")
    if reading != Reading(encoding=reading.encoding):
        raise OptionError(
            "Translation reads ordinary text. Of the options for reading ciphers, it takes only --encoding."
        )


def _entries(key: FilePath | Mapping[str, str] | None) -> list[tuple[str, str]]:
    if key is None or isinstance(key, Mapping):
        return list((key or {}).items())
    return [(code, plain) for _, code, plain in read_entries(key, phrases=True)]


def _lexicon(links: Links, material: Material) -> tuple[KeyEntry, ...]:
    """Each foreign word with P(English word | it), which is discounted where the evidence is thin."""
    joint, counts, words = (
        best_in_rows(links.joint, 1 + _RUNNERS_UP),
        material.all_foreign.counts,
        material.english.symbols,
    )
    totals, given = links.joint.sum(axis=1) + 0.5, material.dictionary.foreign
    given_words = set(given.tokens[given.boundaries[:-1][given.line_lengths == 1] + 1].tolist())
    entries = []
    for code in FIRST + np.flatnonzero(np.diff(joint.indptr)[FIRST:]):
        row = slice(joint.indptr[code], joint.indptr[code + 1])
        shares = zip(joint.indices[row].tolist(), (joint.data[row] / totals[code]).round(3).tolist(), strict=True)
        (plain, share), *others = sorted(((words[word], share) for word, share in shares), key=lambda one: -one[1])
        runners_up = tuple(other for other in others if other[1] >= 0.005)
        entries.append(
            KeyEntry(material.foreign.symbols[code], plain, int(counts[code]), share, runners_up, code in given_words)
        )
    return tuple(entries)
