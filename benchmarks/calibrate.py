"""Fit the weights of grammars/calibration.toml on enciphered speeches, and print them."""

import argparse
import logging
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

import fstdecipher
from benchmarks.cases import attempt, letter_trials
from benchmarks.speeches import passage, sentences, stream
from fstdecipher.presets import grammar
from fstdecipher.training import letter_verdict, word_verdict


def logistic(signs: np.ndarray, right: np.ndarray, weights: np.ndarray, ridge: float = 2e-5) -> np.ndarray:
    def loss(model: np.ndarray) -> float:
        return (
            weights @ np.logaddexp(0, np.where(right, -1, 1) * (signs @ model)) / weights.sum() + ridge * model @ model
        )

    return minimize(loss, np.zeros(signs.shape[1])).x


def recording(module, seen: list):
    """Keep what the module's `evidence` gives."""
    evidence = module.evidence
    return patch.object(module, "evidence", lambda *arguments: seen.append(evidence(*arguments)) or seen[-1])


def fit_words() -> np.ndarray:
    """Models of the same period, of another century, and the built-in English; each trial weighs the same."""
    modern, old = sentences("plain"), sentences("plain", 1790, 1900)
    corpus = sentences("corpus")
    signs, right, weights = [], [], []
    for plain, language in [(modern, corpus), (modern, None), (old, corpus), (old, None)]:
        for number, length in enumerate([400, 800, 1500, 3000, 6000, 15_000, 60_000]):
            made = fstdecipher.encipher(stream(passage(plain, length, 400 * number)))
            with recording(word_verdict, signs):
                options = fstdecipher.Options(kind="word")
                trial = attempt(made.cipher, made.key, corpus=stream(language) if language else (), options=options)
            right.append(trial.right)
            weights.append(trial.counts / trial.counts.sum())
            print(f"# {length:,} tokens: {trial.accuracy:.1f}%", flush=True)
    return logistic(np.vstack(signs), np.concatenate(right), np.concatenate(weights))


def fit_letters() -> np.ndarray:
    signs = []
    with recording(letter_verdict, signs):
        right = np.array([trial.accuracy >= 90 for _, trial in letter_trials(200, seed=1)])
    return logistic(np.array(signs), right, np.ones(len(right)), ridge=1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unit", choices=["word", "letter"])
    unit = parser.parse_args().unit
    logging.disable()
    weights = fit_words() if unit == "word" else fit_letters()
    print(f"[{unit}]")
    for name, weight in zip(grammar("calibration")[unit], weights, strict=True):
        print(f"{name} = {weight:.2f}")


if __name__ == "__main__":
    main()
