"""What each kind of training begins with."""

import math
import time
from itertools import pairwise

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.model import SHOWN_SYMBOLS
from fstdecipher.options import Options
from fstdecipher.text.symbols import BOUNDARY, Text
from fstdecipher.training.checkpoint import Checkpoint
from fstdecipher.training.problem import Deadline

_SAMPLE_LINES = 20

# These change how long a run takes or what it prints, or else they name files, whose contents are compared instead.
_NO_PART_OF_THE_RUN = {"time_limit", "checkpoint", "workers", "scheduler", "best", "key", "pairs", "channel"}


def deadline_of(options: Options) -> Deadline:
    return Deadline(math.inf if options.time_limit is None else time.time() + options.time_limit)


def checkpoint_of(options: Options, deadline: Deadline, inputs: dict[str, object]) -> Checkpoint:
    """`inputs` are named as the user knows them."""
    if options.checkpoint is None:
        return Checkpoint(stopping=deadline)
    # A setting at its default is left out, so that a checkpoint outlives the addition of an option.
    defaults = vars(Options())
    settings = {
        f"--{name.replace('_', '-')}": value
        for name, value in vars(options).items()
        if name not in _NO_PART_OF_THE_RUN and value != defaults[name]
    }
    return Checkpoint.open(options.checkpoint, inputs | settings, deadline)


def sample_of(text: Text) -> Ints:
    """The first lines, cut short, which a model keeps so that its lattices can be shown."""
    ends = text.boundaries[: _SAMPLE_LINES + 1]
    lines = (text.tokens[begin + 1 : min(end, begin + 1 + SHOWN_SYMBOLS)] for begin, end in pairwise(ends))
    return np.concatenate([[BOUNDARY], *(np.r_[line, BOUNDARY] for line in lines)]).astype(np.int32)
