"""Language models."""

from dataclasses import dataclass, field

from fstdecipher.errors import DecipherError
from fstdecipher.lm import storage
from fstdecipher.lm.backoff import NgramModel, Unit
from fstdecipher.lm.language import count_lm
from fstdecipher.options import MAX_ORDER, check_choice, check_range
from fstdecipher.text.corpus import read_corpus
from fstdecipher.text.files import FilePath, Sources
from fstdecipher.wfst.files import MachineSource, read_language
from fstdecipher.wfst.machine import Machine
from fstdecipher.workers import using


@dataclass(frozen=True)
class LanguageModel:
    """A back-off n-gram model of words or of letters."""

    _ngrams: NgramModel = field(repr=False)

    @property
    def unit(self) -> Unit:
        return self._ngrams.unit

    @property
    def order(self) -> int:
        return self._ngrams.order

    def save(self, path: FilePath) -> None:
        """Write ARPA text if the name has the suffix .arpa, and the binary format otherwise."""
        storage.save_lm(self._ngrams, path)


def build_lm(
    texts: Sources,
    *,
    unit: Unit = "word",
    order: int | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> LanguageModel:
    """Count a Kneser-Ney model from prose, or from files with one sentence a line."""
    check_choice("unit", unit, ("word", "letter"))
    check_range("order", order, 1, MAX_ORDER[unit])
    with using(workers, scheduler):
        return LanguageModel(count_lm(read_corpus(texts, encoding), unit, order))


def load_lm(path: MachineSource) -> LanguageModel:
    """Read a binary or an ARPA file, or an OpenGrm model, which may be a pynini.Fst."""
    if isinstance(language := read_language(path), Machine):
        raise DecipherError("The machine is no back-off n-gram model. Give a grammar to `solve` or `train` as lm=.")
    return LanguageModel(language)
