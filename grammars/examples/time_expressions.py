"""Synthetic time expressions, as one weighted transducer from English to Spanish.

Its two sides are the two grammars. Each corpus is sampled on its own, so no line is drawn as another's translation.
Run with a folder, to get english.fst, spanish.fst, english.txt, spanish.txt, and test.es with its answers in test.en.
"""

import math
import random
import sys
from itertools import pairwise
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


def table(text: str) -> dict[str, str]:
    return {entry.split("=")[0]: entry for entry in text.split(", ")}


NUMBERS = table("two=dos, three=tres, four=cuatro, five=cinco, six=seis, seven=siete, eight=ocho, nine=nueve, ten=diez")
UNITS = table("years=años, days=días, months=meses, weeks=semanas, hours=horas, minutes=minutos")
MONTHS = table("may=mayo, june=junio, march=marzo, april=abril, july=julio, january=enero, december=diciembre")
DAYS = table("monday=lunes, friday=viernes, sunday=domingo, saturday=sábado, tuesday=martes")
PARTS = table("morning=por la mañana, afternoon=por la tarde, night=por la noche")

# Words that keep the same company could be told apart by nothing but their counts, so each has its habits.
USUAL_NUMBERS = {
    "years": "two five ten three four",
    "days": "three seven two ten",
    "months": "six three nine two",
    "weeks": "two four six",
    "hours": "eight two four",
    "minutes": "five ten",
}
USUAL_DATES = dict(zip(MONTHS, ["1 5", "21 30", "8 15", "1 23", "4 14", "1 6 20", "25 31"], strict=True))
USUAL_PARTS = dict(
    zip(DAYS, ["morning", "night afternoon", "morning afternoon night", "night", "afternoon"], strict=True)
)


def some(entries: dict[str, str], names: str = "") -> pynini.Fst:
    return words(", ".join(entries[name] for name in names.split() or entries))


def span(units: str) -> pynini.Fst:
    return either(*(some(NUMBERS, USUAL_NUMBERS[unit]) + some(UNITS, unit) for unit in units.split()))


def dates(month: str) -> pynini.Fst:
    """The day follows the month in English, and precedes it in Spanish."""
    days = USUAL_DATES[month].split()
    return either(*(words(f"={day} de") + some(MONTHS, month) + words(f"{day}=") for day in days))


def grammar() -> pynini.Fst:
    year = words(", ".join(f"{year}={year}" for year in range(2004, 1996, -1)))
    neighbours = (some(MONTHS, a) + words("until=hasta") + some(MONTHS, b) for a, b in pairwise(MONTHS))
    return either(
        words("=hace") + span("years months days weeks") + words("ago="),
        words("on=el") + either(*map(dates, MONTHS)),
        words("in=en") + either(year, some(MONTHS) + words("of=de") + year, some(MONTHS)),
        words("on=el") + either(*(some(DAYS, day) + some(PARTS, USUAL_PARTS[day]) for day in DAYS), some(DAYS)),
        words("for=durante") + words("about=unos, almost=casi") + span("hours minutes days"),
        words("last=el") + either(words("year=año, month=mes"), some(DAYS, "friday sunday")) + words("=pasado"),
        words("next=el próximo") + either(some(DAYS, "monday tuesday saturday"), words("year=año")),
        span("days minutes weeks") + words("later=después"),
        words("from=desde") + either(*neighbours),
        words("the last=los últimos, the first=los primeros") + span("years months"),
        words("today=hoy, this year=este año, every day=cada día"),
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
