"""One machine, with what is known of it beyond its arcs."""

from collections.abc import Callable
from dataclasses import dataclass

from fstdecipher.arrays import Bools, Ints
from fstdecipher.lm.backoff import ROOT, NgramModel
from fstdecipher.text.symbols import BOUNDARY
from fstdecipher.wfst.machine import Machine
from fstdecipher.wfst.machines import backoff_acceptor, backoff_states
from fstdecipher.wfst.ngrams import as_ngram_model


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    """lm, channel, cipher or lattice; or machine, where its role is not known."""
    title: str
    machine: Machine
    note: str = ""
    ngrams: NgramModel | None = None
    """The back-off model that the machine is."""
    fixed: Bools | None = None
    """The arcs that training may not change."""
    notable: Ints | None = None
    """The arcs that are worth showing, the best first."""
    state_name: Callable[[int], str] = str

    @classmethod
    def of_ngrams(cls, lm: NgramModel) -> "Part":
        nodes = [*backoff_states(lm).tolist(), ROOT]

        def history(state: int) -> str:
            words, node = list[str](), nodes[state]
            while node != ROOT:
                words.insert(0, "<s>" if node == BOUNDARY else lm.words[lm.word[node]])
                node = lm.history[node]
            return " ".join(words) or "∅"

        title = f"Language model of {lm.unit}s, order {lm.order}"
        return cls("lm", title, backoff_acceptor(lm), ngrams=lm, state_name=history)

    @classmethod
    def of_machine(cls, machine: Machine, title: str) -> "Part":
        if machine.is_acceptor and (lm := as_ngram_model(machine)):
            return cls("lm", f"{title}, a back-off model of order {lm.order}", machine, ngrams=lm)
        return cls("machine", title, machine)
