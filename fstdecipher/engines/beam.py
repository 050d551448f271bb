"""Best paths through language model, phrases and swaps, by beam search from left to right."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.phrases import LONGEST, Phrases, phrase_keys, phrases_at
from fstdecipher.compiled import bare_kernel, inline_kernel, kernel
from fstdecipher.lm.backoff import ROOT, NgramModel, Trie, follow
from fstdecipher.text.symbols import BOUNDARY, UNKNOWN, Text
from fstdecipher.workers import spread

NO_RULE = -1
_BATCH_TOKENS = 10_000


class Beam(NamedTuple):
    width: int
    """The paths kept at each position."""
    nats: float
    """How far behind the best a path may be expected to fall, and still be tried."""


THOROUGH, QUICK = Beam(40, 9.0), Beam(5, 3.0)


class Paths(NamedTuple):
    """Each path's steps, in English order. The paths of a line come together, the best first."""

    line: Ints
    score: Floats
    step_starts: Ints
    rule: Ints
    foreign_at: Ints
    """The position of each step's first foreign word."""

    def english(self, rules: Phrases, words: list[str]) -> Text:
        """A line for each path."""
        rows = np.insert(rules.english[self.rule], self.step_starts, -1, axis=0)
        rows[:, 1:] = rows[:, 1:].clip(min=0)
        return Text(words, rows[rows != 0].clip(min=BOUNDARY))


class _Rules(NamedTuple):
    """Sorted by foreign phrase, and then from the most promising down."""

    english: Ints
    log_weights: Floats
    promise: Floats
    """The weight, and the English phrase's log probability out of context."""
    log_swap: float
    unspoken: Ints
    """The range of the rules with no foreign words."""


class _Stacks(NamedTuple):
    """The paths that have read the first j foreign words are in row j."""

    score: Floats
    fields: Ints
    size: Ints
    best: Floats


_STATE, _KEY, _FROM, _SLOT, _FIRST, _SECOND, _SPLIT = range(7)


def best_translations(lm: NgramModel, phrases: Phrases, text: Text, count: int = 1, beam: Beam = THOROUGH) -> Paths:
    """Up to `count` paths with different English for each line. Every word of the text must have a rule."""
    promise = phrases.log_weights + _alone(lm.trie, phrases.english)
    order = np.lexsort((-promise, phrases.keys))
    keys = phrases.keys[order]
    unspoken = np.array([np.searchsorted(keys, 0), np.searchsorted(keys, 0, "right")])
    rules = _Rules(phrases.english[order], phrases.log_weights[order], promise[order], phrases.log_swap, unspoken)
    shards = text.shards(len(text.tokens) // _BATCH_TOKENS + 1)
    found = list(
        spread(
            partial(_search_shard, beam._replace(width=beam.width + 4 * (count - 1)), count),
            (lm.trie, rules, keys),
            shards,
        )
    )
    offsets = np.cumsum([0, *(len(shard) - 1 for shard in shards)])
    scores, lengths, rule, at = (np.concatenate(column) for column in zip(*found, strict=True))
    at += np.repeat(offsets[:-1], [len(part[3]) for part in found])
    starts = np.r_[0, np.cumsum(lengths)]
    return Paths(np.searchsorted(text.boundaries, at[starts[:-1]]) - 1, scores, starts, order[rule], at)


def _search_shard(
    beam: Beam, count: int, trie: Trie, rules: _Rules, keys: Ints, tokens: Ints
) -> tuple[Floats, Ints, Ints, Ints]:
    spans = np.empty((len(tokens), LONGEST, 2), np.int64)  # the range of rules for each position and length
    for length in range(1, LONGEST + 1):
        wanted = phrase_keys(phrases_at(tokens, np.arange(len(tokens)), length))
        spans[:, length - 1] = np.transpose([np.searchsorted(keys, wanted), np.searchsorted(keys, wanted, "right")])
    return _search(trie, rules, spans, np.flatnonzero(tokens == BOUNDARY), beam.width, beam.nats, count)


@kernel
def _alone(trie: Trie, phrases: Ints) -> Floats:
    log_probs = np.empty(len(phrases))
    for rule in range(len(phrases)):
        log_probs[rule] = _read(trie, phrases, rule, ROOT, 0)[0]
    return log_probs


@inline_kernel
def _read(trie: Trie, phrases: Ints, rule: int, state: int, history: int) -> tuple[float, int, int]:
    """The phrase's log probability, and the state and the hash of all words after it."""
    total = 0.0
    for place in range(LONGEST):
        if phrases[rule, place] == BOUNDARY:
            break
        log_prob, state = follow(trie, state, phrases[rule, place])
        total, history = total + log_prob, history * 1_000_003 + phrases[rule, place]
    return total, state, history


@kernel
def _search(
    trie: Trie, rules: _Rules, spans: Ints, ends: Ints, width: int, nats: float, count: int
) -> tuple[Floats, Ints, Ints, Ints]:
    rows = 0
    for line in range(len(ends) - 1):
        rows = max(rows, ends[line + 1] - ends[line])
    # Odd rows hold the same paths as even ones, with or without an unspoken phrase at the end.
    stacks = _Stacks(
        np.empty((2 * rows, width)), np.zeros((2 * rows, width, 7), np.int64), np.empty(2 * rows, np.int64),
        np.empty(2 * rows),
    )  # fmt: skip
    scores, lengths = np.empty(count * len(ends)), np.empty(count * len(ends), np.int64)
    step_rules, step_places = np.empty(3 * count * len(spans), np.int64), np.empty(3 * count * len(spans), np.int64)
    paths, steps = 0, 0
    for line in range(len(ends) - 1):
        begin, last = ends[line] + 1, 2 * (ends[line + 1] - ends[line]) - 1
        _fill(trie, rules, spans[begin : ends[line + 1]], stacks, nats, count > 1)
        for slot in range(stacks.size[last]):
            stacks.score[last, slot] += follow(trie, stacks.fields[last, slot, _STATE], BOUNDARY)[0]
        for _ in range(min(count, stacks.size[last])):
            row, slot, first_step = last, 0, steps
            for other in range(stacks.size[last]):
                slot = other if stacks.score[last, other] > stacks.score[last, slot] else slot
            scores[paths], stacks.score[last, slot] = stacks.score[last, slot], -np.inf
            while row > 0:
                fields = stacks.fields[row, slot]
                row, slot = fields[_FROM], fields[_SLOT]
                for field in (_SECOND, _FIRST):
                    if fields[field] != NO_RULE:
                        step_rules[steps] = fields[field]
                        step_places[steps] = begin + row // 2 + (fields[_SPLIT] if field == _FIRST else 0)
                        steps += 1
            for step in range((steps - first_step) // 2):
                a, b = first_step + step, steps - 1 - step
                step_rules[a], step_rules[b] = step_rules[b], step_rules[a]
                step_places[a], step_places[b] = step_places[b], step_places[a]
            lengths[paths], paths = steps - first_step, paths + 1
    return scores[:paths], lengths[:paths], step_rules[:steps], step_places[:steps]


@bare_kernel
def _fill(trie: Trie, rules: _Rules, spans: Ints, stacks: _Stacks, nats: float, by_words: bool) -> None:
    length = len(spans)
    for row in range(2 * length + 2):
        stacks.size[row], stacks.best[row] = row == 0, -np.inf
    stacks.score[0, 0], stacks.fields[0, 0, _STATE], stacks.fields[0, 0, _KEY] = 0.0, BOUNDARY, 0
    for at in range(length + 1):
        row = 2 * at
        _lead(stacks, row)
        for slot in range(stacks.size[row]):
            _offer(trie, rules, stacks, row, slot, row + 1, NO_RULE, NO_RULE, 0, by_words)
            for rule in range(rules.unspoken[0], rules.unspoken[1]):
                if stacks.score[row, slot] + rules.promise[rule] < stacks.best[row + 1] - 2 * nats:
                    break
                _offer(trie, rules, stacks, row, slot, row + 1, rule, NO_RULE, 0, by_words)
        row += 1
        _lead(stacks, row)
        for slot in range(stacks.size[row]):
            score = stacks.score[row, slot]
            for near in range(1, min(LONGEST, length - at) + 1):
                begin, end = spans[at, near - 1, 0], spans[at, near - 1, 1]
                for rule in range(begin, end):
                    if score + rules.promise[rule] < stacks.best[2 * (at + near)] - nats:
                        break
                    _offer(trie, rules, stacks, row, slot, 2 * (at + near), rule, NO_RULE, 0, by_words)
                for far in range(1, min(LONGEST, length - at - near) + 1 if end > begin else 0):
                    target, swapped = 2 * (at + near + far), score + rules.log_swap
                    for first in range(spans[at + near, far - 1, 0], spans[at + near, far - 1, 1]):
                        for second in range(begin, end):
                            if swapped + rules.promise[first] + rules.promise[second] < stacks.best[target] - nats:
                                break
                            if rules.english[first, 0] != UNKNOWN and rules.english[second, 0] != UNKNOWN:
                                _offer(trie, rules, stacks, row, slot, target, first, second, near, by_words)


@bare_kernel
def _offer(
    trie: Trie,
    rules: _Rules,
    stacks: _Stacks,
    row: int,
    slot: int,
    target: int,
    first: int,
    second: int,
    split: int,
    by_words: bool,
) -> None:
    """Extend a path by up to two rules. It takes the place of a worse one with the same future, or of the worst."""
    score, state, key = stacks.score[row, slot], stacks.fields[row, slot, _STATE], stacks.fields[row, slot, _KEY]
    for rule in (first, second):
        if rule != NO_RULE:
            log_prob, state, key = _read(trie, rules.english, rule, state, key)
            score += log_prob + rules.log_weights[rule]
    score, key = score + (0.0 if second == NO_RULE else rules.log_swap), key if by_words else state

    place, size = 0, stacks.size[target]
    for other in range(size):
        if stacks.fields[target, other, _KEY] == key:
            place = other
            break
        place = other if stacks.score[target, other] < stacks.score[target, place] else place
    else:
        if size < stacks.score.shape[1]:
            place, stacks.size[target], stacks.score[target, size] = size, size + 1, -np.inf
    if score > stacks.score[target, place]:
        stacks.score[target, place], stacks.best[target] = score, max(score, stacks.best[target])
        fields = stacks.fields[target, place]
        fields[_STATE], fields[_KEY], fields[_FROM], fields[_SLOT] = state, key, row, slot
        fields[_FIRST], fields[_SECOND], fields[_SPLIT] = first, second, split


@bare_kernel
def _lead(stacks: _Stacks, row: int) -> None:
    """Bring the best path to the front, so that it sets a high bar for the others."""
    for slot in range(1, stacks.size[row]):
        if stacks.score[row, slot] > stacks.score[row, 0]:
            stacks.score[row, 0], stacks.score[row, slot] = stacks.score[row, slot], stacks.score[row, 0]
            for field in range(stacks.fields.shape[2]):
                held = stacks.fields[row, 0, field]
                stacks.fields[row, 0, field], stacks.fields[row, slot, field] = stacks.fields[row, slot, field], held
