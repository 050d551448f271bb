"""The search for a letter key: rounds of independent annealing runs, until runs agree or the budget is spent.

The budget is counted in moves, not seconds, so that a seed gives the same result on any machine.
"""

import math
from collections.abc import Callable, Iterable
from itertools import cycle, islice

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.engines.chance import Schedule
from fstdecipher.progress import task
from fstdecipher.training.checkpoint import Checkpoint
from fstdecipher.training.letter_keys import Found, LetterKeys
from fstdecipher.training.problem import Problem
from fstdecipher.workers import spread

_ONE_TO_ONE_ROUNDS = 6
_HOMOPHONIC_MOVES = [30_000, 30_000, 60_000, 150_000, 150_000, 300_000, 300_000, 300_000, 600_000, 600_000, 600_000]
_HOMOPHONIC_HEAT = [(3.2, 2.3), (2.9, 2.2), (3.6, 2.1), (3.0, 2.4)]  # for 5.5 occurrences of each symbol
_ALIKE = 0.85
_CONVINCING = 0.3  # nats a symbol

Run = tuple[Constraints, Found]
Job = tuple[Ints, Constraints, Schedule]


def search_keys(problem: Problem, keys: LetterKeys, placements: list[Constraints]) -> tuple[list[Found], int]:
    """The keys found, best first, and the number of runs. Each run obeys one of the `placements` of the cribs."""
    options, homophonic = problem.options, keys.puzzle.homophonic
    rng = np.random.default_rng(options.seed)
    rounds = len(_HOMOPHONIC_MOVES) if homophonic else _ONE_TO_ONE_ROUNDS
    runs: list[Run] = []
    polished: list[Found] = []
    with task("Searching keys", rounds) as advance:
        # Runs that the user asked for are made whether or not they agree.
        for number in range(10**9 if options.restarts or options.time_limit else rounds):
            count = max(_runs_per_round(keys), len(placements))
            count = min(count, options.restarts - len(runs)) if options.restarts else count
            new = _letter_runs(problem, keys, list(islice(cycle(placements), count)), number, rng)
            runs += new
            polished.append(_polish(keys, new, rng, problem.checkpoint, number))
            placements = _better_placements(new, len(placements))
            advance()
            best = max(polished, key=lambda found: found.score)
            agreed = len(placements) == 1 and _agree(keys, best, runs, polished)
            if problem.must_stop or (len(runs) >= options.restarts if options.restarts else agreed):
                break
    return sorted([*polished, *(found for _, found in runs)], key=lambda found: -found.score), len(runs)


def _runs_per_round(keys: LetterKeys) -> int:
    if keys.puzzle.homophonic or len(keys.puzzle.tokens) > 300:
        return 8
    return 24 if keys.spaced else 100


def _letter_runs(
    problem: Problem, keys: LetterKeys, placements: list[Constraints], number: int, rng: np.random.Generator
) -> list[Run]:
    """One run for each placement, from the best down."""
    jobs = []
    for index, known in enumerate(placements):
        key, schedule = keys.random_key(known, rng), _schedule(keys, number, index, int(rng.integers(2**31)))
        if problem.earlier_key is not None and index % 2 == 0:
            key = keys.random_key(_from_earlier_key(problem.earlier_key, keys, known), rng)
            schedule = schedule._replace(hot=schedule.cold)
        jobs.append((key, known, schedule._replace(moves=problem.options.iterations or schedule.moves)))

    if keys.puzzle.homophonic:
        _ = keys.touches  # built once, before the workers ask for it
    wanted = (job for index, job in enumerate(jobs) if not (index and problem.must_stop))
    found = _anneal_all(problem.checkpoint, f"Key search {number + 1}", _by_letters, keys, wanted)
    return sorted(zip(placements, found, strict=False), key=lambda run: -run[1].score)


def _anneal_all(
    checkpoint: Checkpoint, name: str, anneal: Callable[[LetterKeys, Job], Found], keys: LetterKeys, jobs: Iterable[Job]
) -> list[Found]:
    def compute() -> tuple[Ints, Floats]:
        found = list(spread(anneal, (keys,), jobs))
        return np.array([one.key for one in found]), np.array([one.score for one in found])

    like: tuple[Ints, Floats] = np.empty(0, np.int32), np.empty(0)
    found_keys, scores = checkpoint.once(name, like, compute)
    return list(map(Found, found_keys, scores.tolist()))


def _by_letters(keys: LetterKeys, job: Job) -> Found:
    return keys.by_letters(*job)


def _by_words(keys: LetterKeys, job: Job) -> Found:
    return keys.by_words(*job)


def _from_earlier_key(earlier: Ints, keys: LetterKeys, known: Constraints) -> Constraints:
    """Give the free symbols their earlier letters; in a one-to-one key, each letter only once."""
    usable = np.flatnonzero((earlier != FREE) & keys.movable(known))
    if not keys.puzzle.homophonic:
        usable = usable[np.unique(earlier[usable], return_index=True)[1]]
        usable = usable[~np.isin(earlier[usable], known.word_of)]
    return known.fixing(usable, earlier[usable])


def _schedule(keys: LetterKeys, number: int, index: int, seed: int) -> Schedule:
    """A move's gain grows with the occurrences that it changes, and so must the temperature."""
    length = len(keys.puzzle.tokens)
    if not keys.puzzle.homophonic:
        return Schedule(6000, 0.3 * math.sqrt(length), 0.18 * math.sqrt(length), seed)
    occurrences = length / len(keys.puzzle.counts)
    heat = math.sqrt(max(occurrences, 4) / 5.5)
    hot, cold = _HOMOPHONIC_HEAT[index % len(_HOMOPHONIC_HEAT)]
    moves = _HOMOPHONIC_MOVES[min(number, len(_HOMOPHONIC_MOVES) - 1)] * min(1, 6 / occurrences)
    return Schedule(int(moves), hot * heat, cold * heat, seed)


def _polish(keys: LetterKeys, runs: list[Run], rng: np.random.Generator, checkpoint: Checkpoint, number: int) -> Found:
    """Let words repair the round's best two keys. The shorter the text, the more the letter model misleads."""
    length, spaced = len(keys.puzzle.tokens), keys.spaced
    if keys.puzzle.homophonic or length > 200:
        moves, hot = 8000, 1.0
    else:
        moves, hot = (4_000_000 // length, 3.0) if spaced else (1_500_000 // length, 2.0)
    moves = min(moves, 150_000)
    second = next((run for run in runs if run[1].score < runs[0][1].score), runs[0])
    jobs = [
        (found.key, known, Schedule(moves, hot, hot / 4, int(rng.integers(2**31))))
        for known, found in (runs[0], second)
    ]
    return max(_anneal_all(checkpoint, f"Repair {number + 1}", _by_words, keys, jobs), key=lambda found: found.score)


def _better_placements(runs: list[Run], count: int) -> list[Constraints]:
    """The best quarter."""
    return list({id(known): known for known, _ in runs}.values())[: -(-count // 4)]


def _agree(keys: LetterKeys, best: Found, runs: list[Run], polished: list[Found]) -> bool:
    alike = sum(keys.overlap(best.key, found.key) >= _ALIKE for _, found in runs)
    if keys.puzzle.homophonic:
        return alike >= 2
    if keys.gain(best) < _CONVINCING * len(keys.puzzle.tokens):
        return False  # runs can agree on nonsense when the right key is a needle
    repeats = sum(found.score > best.score - 1e-6 for found in polished)
    return (alike >= 3 and len(keys.puzzle.tokens) > 100) or repeats >= (2 if keys.spaced or alike >= 2 else 3)


def guess_letters(keys: LetterKeys, known: Constraints) -> Ints:
    """A quick search, for the few symbols that a saved key lacks."""
    rng = np.random.default_rng(0)
    runs = [(known, keys.by_letters(keys.random_key(known, rng), known, _schedule(keys, 0, n, n))) for n in range(4)]
    return _polish(keys, sorted(runs, key=lambda run: -run[1].score), rng, Checkpoint(), 0).key
