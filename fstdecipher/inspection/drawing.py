"""Pictures of machines, through Graphviz. A large machine is drawn in part, and the caption says which."""

import heapq
import subprocess
import textwrap
from collections.abc import Iterator

import numpy as np

from fstdecipher.arrays import Floats, Ints, group_starts
from fstdecipher.errors import DecipherError
from fstdecipher.inspection.parts import Part
from fstdecipher.inspection.questions import label_of
from fstdecipher.inspection.summaries import notable_arcs
from fstdecipher.text.printable import as_label
from fstdecipher.wfst.cascade import best_costs, posteriors
from fstdecipher.wfst.machine import EPSILON, Machine

DRAWN_ARCS, MOST_DRAWN_ARCS, DRAWN_SYMBOLS = 24, 300, 6
_NEGLIGIBLE = 15  # nats behind the best arc of its state
_BRANCHES = 4  # the fewest arcs that are followed from a state, in a machine that is too large to draw whole
_LINE_BREAK = " \\n "
_INK, _FAINT, _FIXED = "#22303c", "#8a97a3", "#1565c0"
_STYLE = f"""  rankdir=LR; nodesep=0.14; ranksep=0.35; pad=0.15; bgcolor=white; labelloc=t; labeljust=l;
  graph [fontname=Helvetica, fontsize=12, fontcolor="{_INK}"];
  node [fontname=Helvetica, fontsize=11, color="{_INK}", fontcolor="{_INK}", height=0.3, width=0.3, margin="0.07,0.03"];
  edge [fontname=Helvetica, fontsize=10, color="{_INK}", fontcolor="{_INK}", arrowsize=0.6];"""


def as_dot(part: Part, top: int, around: str | None) -> str:
    machine = part.machine
    chosen, which = _around(part, around, top) if around else _chosen(part, top)
    caption = (
        f"All {machine.size:,} arcs."
        if len(chosen) == machine.size
        else f"{len(chosen)} of {machine.size:,} arcs: {which}."
    )
    if len(machine.finals) == 1 and not machine.is_acceptor:
        caption += " The machine has one state, and each line here is a loop on it, with P(output | input)."
        caption += " Blue arcs are fixed." * bool(part.fixed is not None and part.fixed[chosen].any())
        body = _two_columns(part, chosen)
    else:
        caption += (
            " Numbers are posteriors." if part.name == "lattice" else " Dashed arcs back off." * bool(part.ngrams)
        )
        body = _states(
            part,
            chosen,
            posteriors(machine) if part.name == "lattice" else np.exp(-np.maximum(machine.arcs.weight, -99)),
        )
    lines = [part.title, *textwrap.wrap(f"{caption} {part.note}", 56), " "]
    label = "".join(f"{_escaped(line)}\\l" for line in lines)
    return "\n".join(["digraph {", _STYLE, f'  label="{label}";', *(f"  {line};" for line in body), "}\n"])


def as_svg(dot: str) -> str:
    try:
        return subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True).stdout.decode()
    except FileNotFoundError:
        raise DecipherError(
            "SVG needs Graphviz's `dot` program, which is not on PATH. Install graphviz, or use --format dot."
        ) from None
    except (OSError, subprocess.CalledProcessError) as error:
        raise DecipherError(f"Graphviz's `dot` failed ({error}). Try a lower --top, or --format dot.") from error


def _chosen(part: Part, top: int) -> tuple[Ints, str]:
    machine = part.machine
    if machine.size <= top:
        return np.arange(machine.size), ""
    if part.name == "lattice":
        # Arcs of one path have one cost, but for rounding, so a cut at a gap in the costs leaves whole paths.
        order = np.argsort(costs := best_costs(machine), kind="stable")
        cuts = np.r_[1 + np.flatnonzero(np.diff(costs[order]) > 1e-3), machine.size]
        count = max([cuts[0], *cuts[cuts <= top]])
        return np.sort(order[: min(count, MOST_DRAWN_ARCS)]), "those of the best paths"
    if len(machine.finals) == 1:
        return notable_arcs(part)[:top], "the likeliest" + " of the commonest codes" * (part.notable is not None)
    return _near_the_start(machine, top), "the likeliest near the start"


def _near_the_start(machine: Machine, top: int) -> Ints:
    """Best first from the start, with a few arcs from each state. An epsilon arc counts as a good one."""
    arcs = machine.arcs
    order, starts = np.argsort(arcs.source, kind="stable"), group_starts(arcs.source, len(machine.finals))
    chosen, waiting, seen = list[int](), [(0.0, -1, machine.start)], set[int]()
    branches = max(_BRANCHES, top // (1 + len(np.unique(arcs.source[arcs.input > 0]))))
    while waiting and len(chosen) < top:
        depth, arc, state = heapq.heappop(waiting)
        chosen += [arc] * (arc >= 0)
        if state not in seen:
            seen.add(state)
            leaving = order[starts[state] : starts[state + 1]]
            leaving = leaving[arcs.weight[leaving] <= arcs.weight[leaving].min(initial=np.inf) + _NEGLIGIBLE]
            best = leaving[np.lexsort((arcs.weight[leaving].round(1), arcs.input[leaving] > 0))[:branches]]
            for rank, arc in enumerate(best.tolist()):
                heapq.heappush(waiting, (depth + 1 + rank / 2, arc, int(arcs.target[arc])))
    return np.array(chosen, int)


def _around(part: Part, symbol: str, top: int) -> tuple[Ints, str]:
    """The likeliest arcs with that symbol, and then those that meet them."""
    machine, arcs = part.machine, part.machine.arcs
    read, written = label_of(symbol, machine.inputs), label_of(symbol, machine.outputs)
    by_weight = np.argsort(best_costs(machine) if part.name == "lattice" else arcs.weight, kind="stable")
    ranked = by_weight if part.notable is None else np.r_[part.notable, by_weight[~np.isin(by_weight, part.notable)]]
    has_it = (arcs.input == read) | (arcs.output == written)
    if not len(own := ranked[has_it[ranked]]):
        raise DecipherError(f"No arc of this machine has the symbol {symbol!r}. Check its spelling.")
    if len(machine.finals) == 1:
        own = own[: (top + 1) // 2]
        meets = np.isin(arcs.input, arcs.input[own]) | np.isin(arcs.output, arcs.output[own])
    else:
        busiest = np.bincount(arcs.source, minlength=len(machine.finals))[arcs.target[own]]
        own = own[np.argsort(-busiest, kind="stable")][: (top + 2) // 3] if part.ngrams else own[: (top + 1) // 2]
        meets = np.isin(arcs.source, arcs.target[own]) | (np.isin(arcs.target, arcs.source[own]) & (not part.ngrams))
    return np.r_[own, ranked[(meets & ~has_it)[ranked]]][:top], f"those around {symbol}"


def _two_columns(part: Part, chosen: Ints) -> Iterator[str]:
    machine, arcs = part.machine, part.machine.arcs.taking(chosen)
    yield "ranksep=1.1; splines=true"
    for side, names, labels, fill in [
        ("i", machine.inputs, arcs.input, "white"),
        ("o", machine.outputs, arcs.output, "#eef1f4"),
    ]:
        for label in dict.fromkeys(labels[::-1].tolist()):
            box = f'shape=box, style="rounded,filled", fillcolor="{fill}", width=0.7'
            yield f'{side}{label} [label="{_symbol(names[label])}", {box}]'
    for arc, read, written, prob in zip(
        chosen, arcs.input, arcs.output, np.exp(-np.maximum(arcs.weight, -99)), strict=True
    ):
        colour = _FIXED if part.fixed is not None and part.fixed[arc] else None
        yield f"i{read} -> o{written} [{_line(_number(prob), prob, colour)}, weight={1 + int(9 * min(prob, 1))}]"


def _states(part: Part, chosen: Ints, probs: Floats) -> Iterator[str]:
    machine, arcs, is_acceptor = part.machine, part.machine.arcs.taking(chosen), part.machine.is_acceptor
    states = np.unique(np.r_[arcs.source, arcs.target] if len(chosen) else [machine.start]).tolist()
    for state in states:
        name, final = _symbol(part.state_name(state)), machine.finals[state]
        name += (
            f"\\n{_number(np.exp(-max(final, -99)))}" if np.isfinite(final) and final and part.name != "lattice" else ""
        )
        shape = "shape=box, style=rounded" if part.ngrams else "shape=circle, margin=0"
        yield f's{state} [label="{name}", {shape}, peripheries={1 + np.isfinite(final)}]'
    if machine.start in states:
        yield f"start [shape=point, width=0.06]; start -> s{machine.start}"
    bundles: dict[tuple[int, int, bool], list[tuple[str, float]]] = {}
    for arc, source, read, written, _, target in zip(chosen, *arcs, strict=True):
        text = _symbol(machine.inputs[read]) + ("" if is_acceptor else f" : {_symbol(machine.outputs[written])}")
        text += f" / {_number(probs[arc])}" if machine.arcs.weight[arc] or part.name == "lattice" else ""
        bundles.setdefault((source, target, bool(part.ngrams and not read)), []).append((text, probs[arc]))
    for (source, target, backs_off), bundle in bundles.items():
        texts, shares = zip(*bundle, strict=True)
        strength = 0 if backs_off else sum(shares) if part.name == "lattice" else 0.25
        yield f"s{source} -> s{target} [{_line(_LINE_BREAK.join(texts), strength)}{', style=dashed' * backs_off}]"


def _line(label: str, strength: float, colour: str | None = None) -> str:
    colour = colour or (_INK if strength >= 0.2 else _FAINT)
    return f'label=" {label} ", penwidth={0.7 + 1.6 * min(strength, 1):.2f}, color="{colour}"'


def _number(prob: float) -> str:
    return f"{prob:.2g}"


def _symbol(name: str) -> str:
    return "ε" if name == EPSILON else _escaped(name if len(name) <= 40 else f"{name[:39]}…")


def _escaped(text: str) -> str:
    """Graphviz reads backslash sequences and HTML entities in a label."""
    return as_label(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
