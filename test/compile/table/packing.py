"""Packs rows into a kernel, and reads their results back.

Each invocation runs one case of every row, or one for each lane of a vector form. All values travel
as the bits of an i32 or an i64, in four buffers. An operand of a row is a *column* of its buffer,
with a place for each invocation, and rows that have equal columns share the load.
"""

import re
import struct
from dataclasses import dataclass
from itertools import cycle, islice
from math import prod

from formats import I32, I64, INDEX, Integer
from row import Row, Vector, count_of, lane_of

WORKGROUP = 16
BUFFERS = [("in", I32), ("in", I64), ("out", I32), ("out", I64)]
#: Fills the bits above a narrow operand, which nothing may depend on, and the unwritten results.
NOISE = 0xA5C3_96E1_D2B4_785A


@dataclass(frozen=True)
class Trial:
    """A row in one form: on scalars, or on vectors of this shape."""

    row: Row
    shape: tuple = ()

    @property
    def form(self):
        return "x".join(map(str, self.shape)) or "scalar"

    def lifted(self, t):
        return Vector(t, self.shape) if self.shape else t

    @property
    def lanes(self):
        return sum(count_of(self.lifted(t)) for t in self.row.results)

    @property
    def invocations(self):
        return -(-len(self.row.cases) // prod(self.shape))


def word_of(t):
    return I64 if lane_of(t).width > 32 else I32


def stages(t):
    """Returns the types that a value has on its way from a buffer, and the casts in and out of
    each.
    """
    lane, steps = lane_of(t), []
    if lane == INDEX:
        return [(INDEX, "index_cast", "index_cast")]
    if lane.width < word_of(t).width:
        steps.append((Integer(f"i{lane.width}", lane.width), "trunci", "extui"))
    return steps + [(lane, "bitcast", "bitcast")] * lane.is_float


def alike(t, lane):
    return Vector(lane, t.shape) if isinstance(t, Vector) else lane


class Kernel:
    def __init__(self, name, trials):
        self.name, self.trials = name, trials
        self.invocations = -(-max(t.invocations for t in trials) // WORKGROUP) * WORKGROUP
        self.words = {buffer: [] for buffer in BUFFERS}
        self._lines, self._loads, self._starts, self._count = [], {}, {}, 0
        self._symbols = []
        for number, trial in enumerate(trials):
            self._add(number, trial)

    def _value(self, text):
        self._count += 1
        self._lines.append(f"%_{self._count} = {text}")
        return f"%_{self._count}"

    def _add(self, number, trial):
        row, names = trial.row, {"i": "%i"}
        types = [trial.lifted(t) for t in row.operands + row.results]
        for position, t in enumerate(types[: len(row.operands)]):
            column = [bits[position] for bits, _ in row.cases]
            if isinstance(row.operands[position], Vector):
                column = [lane for lanes in column for lane in lanes]
            key = (t, tuple(column))
            if key not in self._loads:
                self._loads[key] = self._load(t, column)
            names["abcdefgh"[position]] = self._loads[key]

        def own(text):
            text = re.sub(r"\$(\d+)", lambda m: str(types[int(m[1])]), text)
            return text.replace("@_", f"@{self.name}_{number}_")

        text = re.sub(r"%(\w+)", lambda m: names.get(m[1], f"%t{number}_{m[1]}"), own(row.text))
        mark = f" // {self.name}.{number}"
        self._lines += [line.strip() + mark for line in text.splitlines()]
        self._symbols += [line.strip() + mark for line in own(row.symbols).splitlines()]
        self._starts[trial] = [
            self._store(t, f"%t{number}_r{position}")
            for position, t in enumerate(types[len(row.operands) :])
        ]

    def _column(self, direction, t, words):
        """Appends a column to its buffer. Returns its start, and this invocation's place in it."""
        buffer, count = self.words[direction, word_of(t)], count_of(t)
        start = len(buffer)
        buffer += islice(cycle(words), self.invocations * count)
        index = "%i"
        if count > 1:
            index = self._value(f"arith.muli %i, {self._index(count)} : index")
        index = self._value(f"arith.addi {index}, {self._index(start)} : index")
        return start, f"%{direction}_{word_of(t)}[{index}] : memref<?x{word_of(t)}>"

    def _index(self, number):
        return self._value(f"arith.constant {number} : index")

    def _load(self, t, column):
        lane, width = word_of(t), lane_of(t).width
        _, place = self._column("in", t, [lane.bits(NOISE << width) | bits for bits in column])
        if isinstance(t, Vector):
            flat = Vector(lane, (count_of(t),))
            value = self._value(f"vector.load {place}, {flat}")
            if flat.shape != t.shape:
                value = self._value(f"vector.shape_cast {value} : {flat} to {alike(t, lane)}")
        else:
            value = self._value(f"memref.load {place}")
        for after, op, _ in stages(t):
            value = self._value(f"arith.{op} {value} : {alike(t, lane)} to {alike(t, after)}")
            lane = after
        return value

    def _store(self, t, value):
        word, steps = word_of(t), stages(t)
        befores = [word] + [lane for lane, _, _ in steps]
        for before, (lane, _, op) in reversed(list(zip(befores, steps, strict=False))):
            value = self._value(f"arith.{op} {value} : {alike(t, lane)} to {alike(t, before)}")
        start, place = self._column("out", t, [word.bits(NOISE)])
        if isinstance(t, Vector):
            flat = Vector(word, (count_of(t),))
            if flat.shape != t.shape:
                value = self._value(f"vector.shape_cast {value} : {alike(t, word)} to {flat}")
            self._lines.append(f"vector.store {value}, {place}, {flat}")
        else:
            self._lines.append(f"memref.store {value}, {place}")
        return start

    def type_of(self, buffer):
        return f"memref<{len(self.words[buffer]) or 1}x{buffer[1]}>"

    @property
    def parameters(self):
        return ", ".join(f"%{d}_{word}: {self.type_of((d, word))}" for d, word in BUFFERS)

    @property
    def symbols(self):
        return "\n".join(self._symbols)

    @property
    def body(self):
        """Returns what invocation %i does. Call it last, once the buffers' sizes are known."""
        place = r"(%(in|out)_i(32|64)\[\S+ : )memref<\?xi\d+>"
        sized = {(d, str(word.width)): self.type_of((d, word)) for d, word in BUFFERS}
        return re.sub(place, lambda m: m[1] + sized[m[2], m[3]], "\n".join(self._lines))

    def __str__(self):
        size = f"attributes {{known_block_size = array<i32: {WORKGROUP}, 1, 1>}}"
        head = f"gpu.func @{self.name}({self.parameters}) kernel {size} {{"
        return "\n".join([self.symbols, head, "%i = gpu.global_id x", self.body, "gpu.return\n}"])

    def contents(self):
        """Returns the bytes of each buffer before the run."""
        return [
            struct.pack(f"<{len(words) or 1}{'I' if word == I32 else 'Q'}", *words or [0])
            for (_, word), words in self.words.items()
        ]

    def mismatches(self, contents):
        """Yields each trial that is wrong, with those cases' results. `contents` are the buffers
        after the run.
        """
        words = {I32: memoryview(contents[2]).cast("I"), I64: memoryview(contents[3]).cast("Q")}
        for trial in self.trials:
            row, columns = trial.row, []
            for t, start in zip(row.results, self._starts[trial], strict=True):
                column = words[word_of(t)][start : start + len(row.cases) * count_of(t)].tolist()
                if isinstance(t, Vector):
                    column = list(zip(*[iter(column)] * count_of(t), strict=True))
                columns.append(column)
            results = enumerate(zip(*columns, strict=True))
            if wrong := [(number, got) for number, got in results if not row.is_right(number, got)]:
                yield trial, wrong
