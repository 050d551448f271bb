"""One cipher file, cut into symbols."""

from dataclasses import dataclass, field

from fstdecipher.options import Reading
from fstdecipher.text.symbols import UNKNOWN_MARK


@dataclass
class Sheet:
    """A file's symbols, and the text around them: gaps[i] stands before symbols[i], and one more gap ends it."""

    layout: str
    symbols: list[str]
    gaps: list[str]
    prose: bool = False
    """Whether the gaps are word breaks and punctuation, rather than mere separators."""
    tokens: bool = False
    """Whether the symbols could be codes for words."""
    notes: list[str] = field(default_factory=list)


def take_out(sheet: Sheet, replacements: dict[str, str], note: str) -> None:
    """Turn some symbols into text of the gaps."""
    if count := sum(symbol in replacements for symbol in sheet.symbols) if replacements else 0:
        symbols, gaps = [], sheet.gaps[:1]
        for symbol, gap in zip(sheet.symbols, sheet.gaps[1:], strict=True):
            if symbol in replacements:
                gaps[-1] += replacements[symbol] + gap
            else:
                symbols.append(symbol)
                gaps.append(gap)
        sheet.symbols, sheet.gaps = symbols, gaps
        sheet.notes.append(f"{count:,} {note}")


def apply_user_symbols(sheet: Sheet, reading: Reading, *, folded: bool) -> None:
    """Nulls go, and unreadable symbols become UNKNOWN."""
    nulls = [null.upper() if folded else null for null in reading.nulls]
    if missing := set(nulls) - set(sheet.symbols):
        sheet.notes.append(f"no null {', '.join(sorted(missing))} found")
    take_out(sheet, dict.fromkeys(nulls, ""), "nulls removed")
    named = sum(len(symbol) > 1 for symbol in sheet.symbols[:1000]) > min(len(sheet.symbols), 1000) / 2
    unreadable = reading.unreadable if reading.unreadable is not None else "?" if named else None
    unreadable = unreadable.upper() if unreadable and folded else unreadable
    if count := sheet.symbols.count(unreadable) if unreadable else 0:
        sheet.symbols = [UNKNOWN_MARK if symbol == unreadable else symbol for symbol in sheet.symbols]
        sheet.notes.append(f"{count:,} unreadable")
