"""What can this code mean, what follows these words, and how does this line score?"""

from collections.abc import Iterable

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.phrases import LONGEST
from fstdecipher.errors import DecipherError
from fstdecipher.inspection.cascades import Cascade
from fstdecipher.inspection.parts import Part
from fstdecipher.inspection.sections import Fact, Section
from fstdecipher.inspection.summaries import arc_rows
from fstdecipher.lm.backoff import ROOT, NgramModel, follow_all
from fstdecipher.lm.listing import unit_of
from fstdecipher.text.corpus import fold, letters_of, words_of
from fstdecipher.text.sentences import tokenise
from fstdecipher.text.symbols import BOUNDARY, SPACE, UNKNOWN, numbering
from fstdecipher.wfst.cascade import line_log_prob, next_labels
from fstdecipher.wfst.machine import Machine, Names
from fstdecipher.wfst.ngrams import plain_symbol

_OPENING = "<s>"


def label_of(symbol: str, names: Names) -> int | None:
    """Another case will do."""
    labels = {plain_symbol(name): label for label, name in names.items()} | {n: label for label, n in names.items()}
    return next((labels[form] for form in (symbol, symbol.upper(), symbol.lower()) if form in labels), None)


def arcs_writing(part: Part, code: str, top: int) -> Section:
    arcs = part.machine.arcs
    if (label := label_of(code, part.machine.outputs)) is None:
        raise _no_such(code, part.machine.output_symbols().values())
    chosen = np.flatnonzero(arcs.output == label)
    chosen = chosen[np.argsort(arcs.weight[chosen], kind="stable")]
    if part.notable is not None:  # a rare word may give all its probability to a code that it hardly explains
        first = part.notable[arcs.output[part.notable] == label]
        chosen = np.r_[first, chosen[~np.isin(chosen, first)]]
    return Section("arcs", f"Arcs that write {code}", {"arcs": len(chosen)}, arc_rows(part, chosen[:top]))


def meanings(cascade: Cascade, code: str, stage: int | None, top: int) -> list[Section]:
    entries = {entry.code: entry for entry in cascade.model.key}
    sections = _rules_for(cascade, code, top)
    if stage is None and (entry := entries.get(code) or entries.get(code.upper()) or entries.get(code.lower())):
        rows: list[dict[str, Fact]] = [
            {"plain": plain, "confidence": share}
            for plain, share in [(entry.plain, entry.confidence), *entry.runners_up]
        ]
        sections.insert(0, Section("code", f"Meanings of {code}", {"count": entry.count, "given": entry.given}, rows))
    if sections and label_of(code, cascade.outputs) is None:
        return sections
    sections.append(arcs_writing(cascade.word_channel(stage), code, top))
    return sections if stage or cascade.model._own else [*sections, _history(cascade, code)]


def _rules_for(cascade: Cascade, phrase: str, top: int) -> list[Section]:
    rules, numbers, words = cascade.rules, numbering(cascade.codes), tokenise(fold(phrase), "foreign")
    if rules is None or not 0 < len(words) <= LONGEST or not numbers.keys() >= set(words):
        return []
    wanted = [numbers[word] for word in words] + [0] * (LONGEST - len(words))
    chosen, english = np.flatnonzero((rules.foreign == wanted).all(axis=1)), cascade.model._lm.words
    rows: list[dict[str, Fact]] = [
        {
            "english": " ".join(english[word] for word in rules.english[rule] if word),
            "score": float(rules.log_weights[rule]),
        }
        for rule in chosen[np.argsort(-rules.log_weights[chosen], kind="stable")[:top]]
    ]
    return [Section("rules", f"Phrase rules for {phrase}", {"rules": len(chosen)}, rows)]


def _history(cascade: Cascade, code: str) -> Section:
    rows = list[dict[str, Fact]]()
    for stage in range(1, cascade.stage_count + 1):
        if (found := arcs_writing(cascade.word_channel(stage), code, 1)).rows:
            best, name = found.rows[0], cascade.model.stages[stage - 1].name
            rows.append({"stage": stage, "name": name, "arcs": found.facts["arcs"], "best": best["input"]})
            rows[-1] |= {"probability": best["probability"], "fixed": best["fixed"]}
    return Section("history", "Stage by stage", rows=rows, note="" if rows else "No stage that is kept had this code.")


def what_follows(language: NgramModel | Machine, text: str, top: int) -> Section:
    """A grammar reads the words from its start; an n-gram model does so only if they open with <s>."""
    title = f"After {text or _OPENING}"
    opens, text = text.startswith(_OPENING) or not text, text.removeprefix(_OPENING).removeprefix(" ")
    probs: Floats
    if isinstance(language, Machine):
        names, probs = {**language.inputs, 0: "</s>"}, next_labels(language, _labels(language, text))
        note = "" if probs.any() else "No path begins with these symbols."
    else:
        state: Ints = np.array([BOUNDARY if opens else ROOT], np.int32)
        symbols = _symbols(language, text)
        for word in _numbers(language, symbols):
            state = follow_all(language.trie, state, np.array([word], np.int32))[1]
        everything = np.arange(len(language.words), dtype=np.int32)
        probs = np.exp(follow_all(language.trie, state.repeat(len(everything)), everything)[0])
        names, note = dict(enumerate(language.words)), _unknown(language, symbols)
    best = [label for label in np.argsort(-probs, kind="stable")[:top].tolist() if probs[label] > 0]
    rows: list[dict[str, Fact]] = [{"symbol": names[label], "probability": float(probs[label])} for label in best]
    return Section("after", title, rows=rows, note=note)


def score_of(language: NgramModel | Machine, text: str) -> Section:
    if isinstance(language, Machine):
        log_prob = line_log_prob(language, _labels(language, text))
        facts: dict[str, Fact] = {"accepted": bool(np.isfinite(log_prob))}
        return Section(
            "score", f"Score of {text}", facts | ({"log_probability": log_prob} if facts["accepted"] else {})
        )
    symbols = _symbols(language, text.strip())
    log_probs = language.log_probs(np.r_[BOUNDARY, _numbers(language, symbols), BOUNDARY])
    facts = {
        "accepted": True,
        "log_probability": float(log_probs.sum()),
        "perplexity": float(np.exp(-log_probs.mean())),
    }
    rows: list[dict[str, Fact]] = [
        {"symbol": symbol, "probability": float(np.exp(log_prob)), "log_probability": log_prob}
        for symbol, log_prob in zip([*symbols, "</s>"], log_probs.tolist(), strict=True)
    ]
    return Section(
        "score", f"Score of {text}", facts, rows, f"Logarithms are natural. {_unknown(language, symbols)}".strip()
    )


def _symbols(lm: NgramModel, text: str) -> list[str]:
    """The text, cut as the model's own was."""
    if lm.unit == "letter":
        return list((SPACE * (SPACE in lm.numbers)).join(map(letters_of, text.replace(SPACE, " ").split(" "))))
    if lm.numbers.keys() >= set(text.split()):
        return text.split()
    return tokenise(fold(text), "english") if lm.numbers.keys() & set(".,") else words_of(text)


def _numbers(lm: NgramModel, symbols: list[str]) -> Ints:
    return np.array([lm.numbers.get(symbol, UNKNOWN) for symbol in symbols], np.int32)


def _unknown(lm: NgramModel, symbols: list[str]) -> str:
    strange = [symbol for symbol in dict.fromkeys(symbols) if symbol not in lm.numbers]
    return f"Read as <unk>: {' '.join(strange)}" if strange else ""


def _labels(machine: Machine, text: str) -> Ints:
    names = machine.input_symbols()
    symbols = text.split()
    if unit_of(list(names.values())) == "letter" and any(len(symbol) > 1 for symbol in symbols):
        symbols = list(text.replace(" ", SPACE * (label_of(SPACE, names) is not None)))
    labels = [label_of(symbol, names) for symbol in symbols]
    if None in labels:
        raise _no_such(symbols[labels.index(None)], names.values())
    return np.array(labels, np.int32)


def _no_such(symbol: str, known: Iterable[str]) -> DecipherError:
    return DecipherError(f"The machine has no symbol {symbol!r} on that side. Some are: {' '.join(list(known)[:10])}")
