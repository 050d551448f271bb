"""Synthetic time expressions, as one weighted transducer from English to Spanish.

Its two sides are the two grammars. Each corpus is sampled on its own, so no line is drawn as another's translation.
Run with a folder, to get english.fst, spanish.fst, english.txt, spanish.txt, and test.es with its answers in test.en.
"""

import math
import random
import sys
from pathlib import Path

import pynini


def either(*choices: pynini.Fst) -> pynini.Fst:
    """The first choice is the likeliest, and the others fall off as words do in real text."""
    weights = [1 / (rank + 2) for rank in range(len(choices))]
    costs = (pynini.accep("", weight=-math.log(weight / sum(weights))) for weight in weights)
    return pynini.union(*(cost + choice for cost, choice in zip(costs, choices, strict=True)))


def words(table: str) -> pynini.Fst:
    """From "english=spanish, english=spanish". Each side gets a closing blank."""
    pairs = (entry.split("=") for entry in table.split(", "))
    return either(*(pynini.cross(*(f"{side} " * bool(side) for side in pair)) for pair in pairs))


COUNT = words("two=dos, three=tres, four=cuatro, five=cinco, ten=diez, six=seis, seven=siete, eight=ocho, nine=nueve")
UNITS = words("years=años, days=días, months=meses, weeks=semanas, hours=horas, minutes=minutos, centuries=siglos")
UNIT = words("a year=un año, a month=un mes, a week=una semana, a day=un día, an hour=una hora")
WEEKDAYS = "monday=lunes, friday=viernes, sunday=domingo, saturday=sábado, tuesday=martes, thursday=jueves"
MONTHS = "may=mayo, june=junio, march=marzo, april=abril, july=julio, january=enero, december=diciembre, august=agosto"
WEEKDAY, MONTH = words(f"{WEEKDAYS}, wednesday=miércoles"), words(f"{MONTHS}, october=octubre, november=noviembre")
YEAR = words(", ".join(f"{year}={year}" for year in range(2004, 1989, -1)))
PART = words("morning=por la mañana, night=por la noche, afternoon=por la tarde")
SPAN = either(COUNT + UNITS, UNIT, words("about=unos, almost=casi, more than=más de") + COUNT + UNITS)


def grammar() -> pynini.Fst:
    dates = (
        words("=el") + words(f"={day} de") + MONTH + words(f"{day}=") for day in (1, 15, 2, 10, 20, 31, 7, 24, 12, 28)
    )
    return either(
        words("=hace") + SPAN + words("ago="),
        words("on=el") + WEEKDAY,
        words("in=en") + MONTH + words("of=de") + YEAR,
        words("for=durante, within=dentro de") + SPAN,
        words("on=") + either(*dates),
        words("last=el") + either(WEEKDAY, words("year=año, month=mes")) + words("=pasado"),
        words("next=el próximo") + either(WEEKDAY, words("year=año, month=mes")),
        words("in=en, since=desde, until=hasta") + either(YEAR, MONTH),
        SPAN + words("later=después, earlier=antes"),
        words("on=el") + WEEKDAY + PART,
        words("from=desde") + MONTH + words("until=hasta") + MONTH,
        words("the last=los últimos, the first=los primeros") + COUNT + words("years=años, days=días, months=meses"),
        words("today=hoy, yesterday=ayer, now=ahora, this year=este año, this week=esta semana, every day=cada día"),
    )


def sample(machine: pynini.Fst, count: int, seed: int) -> list[tuple[str, str]]:
    paths = pynini.randgen(machine, npath=count, seed=seed, select="log_prob").paths()
    pairs = [(english.strip(), spanish.strip()) for english, spanish, _ in paths.items()]
    return random.Random(seed).sample(pairs, len(pairs))  # equal paths come out together


def write(folder: Path) -> None:
    both = grammar().rmepsilon()
    test = sample(both, 300, seed=3)
    texts = {
        "english.txt": [english for english, _ in sample(both, 10_000, seed=1)],
        "spanish.txt": [spanish for _, spanish in sample(both, 10_000, seed=2)],
        "test.en": [english for english, _ in test],
        "test.es": [spanish for _, spanish in test],
    }
    for name, lines in texts.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    pynini.project(both, "input").rmepsilon().write(str(folder / "english.fst"))
    pynini.project(both, "output").rmepsilon().write(str(folder / "spanish.fst"))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
