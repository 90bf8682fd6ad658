"""A random program, which is both written as MLIR and interpreted in Python.

A program cannot know beforehand whether a divisor will be zero or a sum will overflow. So an `Op`
holds several choices, the boldest first: `addi overflow<nsw>`, then plain `addi`, and at last a
constant. When the interpreter meets an undefined result, it drops that choice and starts again.
An op that no invocation reaches keeps its first choice, and the compiler must not let it matter.
"""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field

import edges
from formats import I1, INDEX
from row import Vector, count_of, lane_of, value_of

#: The compiler refuses arithmetic on known indices that overflows, even where it never runs.
KNOWN_INDEX = 1000


class Undefined(Exception):
    """An op has changed its choice, so the program must be interpreted again."""


@dataclass(eq=False)
class Value:
    name: str
    type: object
    is_used: bool = False
    #: Whether affine.for and affine.if take it as an operand.
    is_affine: bool = False

    def __str__(self):
        return self.name


@dataclass
class Choice:
    text: str
    operands: list
    #: From the operands' values to the result's, or to None if that is not certain.
    model: Callable


@dataclass
class Op:
    result: Value | None
    choices: list

    def __str__(self):
        return f"{self.result} = " * bool(self.result) + self.choices[0].text

    def run(self, values):
        choice = self.choices[0]
        result = choice.model(*(values[operand] for operand in choice.operands))
        if result is None:
            self.withdraw()
        values[self.result] = result

    def withdraw(self):
        del self.choices[0]
        raise Undefined


@dataclass
class Statement:
    """An op with regions. Its text is made last, when the ops in them have settled."""

    text: Callable
    run: Callable

    def __str__(self):
        return self.text()


@dataclass
class Block:
    arguments: list
    statements: list = field(default_factory=list)
    #: What its terminator passes on.
    results: list = field(default_factory=list)

    def __str__(self):
        return "\n".join(map(str, self.statements))

    def run(self, values, arguments=()):
        values.update(zip(self.arguments, arguments, strict=True))
        for statement in self.statements:
            statement.run(values)
        return [values[result] for result in self.results]


def names(values):
    return ", ".join(map(str, values))


def types(values):
    return ", ".join(str(value.type) for value in values)


def typed(values):
    return f"{names(values)} : {types(values)}" if values else ""


def declared(values):
    return ", ".join(f"{value}: {value.type}" for value in values)


def is_flushable(t, value):
    return t.is_float and t.may_flush and 0 < abs(value) < t.least_normal


def constant_choice(t, bits):
    if isinstance(t, Vector):
        rows = list(map(t.lane.literal, bits))
        for size in reversed(t.shape):
            rows = [f"[{', '.join(rows[n : n + size])}]" for n in range(0, len(rows), size)]
        literal = f"dense<{rows[0]}> : {t}"
    else:
        literal = t.literal(bits) + f" : {t}" * (t != I1)
    return Choice(f"arith.constant {literal}", [], lambda: value_of(t, bits))


class Builder:
    """Appends to the current block, and knows which values are in scope there."""

    def __init__(self, r, lanes, steps, keeps_special_values):
        self.r, self.lanes, self.keeps_special_values = r, lanes, keeps_special_values
        #: Functions that each add something to the builder, with a weight.
        self.steps = steps
        self.scope, self.block, self.depth, self.functions = [], None, 0, []
        self.is_at_top = True
        self._count, self._ops = 0, []

    def random_bits(self, t, is_constant=False):
        """Returns random bits of type `t`, but never a float that would turn most ops on it into
        constants.
        """
        r = self.r
        if isinstance(t, Vector):
            return tuple(self.random_bits(t.lane, is_constant) for _ in range(count_of(t)))
        if t == INDEX and is_constant:
            return t.bits(r.choice([r.randint(-9, 9), r.randint(-KNOWN_INDEX, KNOWN_INDEX)]))
        if r.random() < 0.25:
            bits = r.choice(edges.some(t))
        elif r.random() < 0.5:
            bits = t.bits(r.randint(-9, 9))
        else:
            bits = t.bits(r.uniform(-8, 8)) if t.is_float else r.getrandbits(t.width)
        is_special = t.is_float and not 0 < abs(t.value(bits)) < t.most
        if is_flushable(t, t.value(bits)) or (is_special and not self.keeps_special_values):
            return self.random_bits(t)
        return bits

    def value(self, t):
        self._count += 1
        return Value(f"%v{self._count}", t, is_affine=self.is_at_top and t == INDEX)

    def define(self, result_types):
        results = [self.value(t) for t in result_types]
        self.scope += results
        return results

    def add(self, t, *choices):
        (result,) = self.define([t])
        fallback = constant_choice(t, self.random_bits(t, is_constant=True))
        self._ops.append(Op(result, [*choices, fallback]))
        self.block.statements.append(self._ops[-1])
        return result

    def check_known_values(self):
        """Folds constants as a compiler might, and drops the choices that are unsafe on them."""
        known = {}
        for op in self._ops:
            operands = op.choices[0].operands
            if all(operand in known for operand in operands):
                op.run(known)
                if op.result.type == INDEX and abs(known[op.result]) > KNOWN_INDEX:
                    op.withdraw()

    def effect(self, choice):
        self.block.statements.append(Op(None, [choice]))

    def constant(self, t, number):
        return self.add(t, constant_choice(t, t.bits(number)))

    @contextmanager
    def nested(self, argument_types=(), visible=None, is_at_top=False):
        """Opens a block that sees the current scope, or else the `visible` values."""
        outer = self.scope, self.block, self.is_at_top
        self.scope = list(self.scope if visible is None else visible)
        self.is_at_top = is_at_top
        self.block = Block(self.define(argument_types))
        self.depth += 1
        yield self.block
        self.depth -= 1
        self.scope, self.block, self.is_at_top = outer

    def fill(self, count):
        steps, weights = zip(*self.steps.items(), strict=True)
        for step in self.r.choices(steps, weights, k=count):
            step(self)

    def find(self, test):
        """Returns a value in scope whose type passes `test`, or None. Unused ones are preferred, to
        keep code alive.
        """
        found = [value for value in self.scope if test(value.type)]
        unused = [value for value in found if not value.is_used]
        if not found:
            return None
        value = unused[-1] if unused and self.r.random() < 0.8 else self.r.choice(found)
        value.is_used = True
        return value

    def number(self):
        """Returns any scalar or vector in scope."""
        return self.find(lambda t: lane_of(t) in self.lanes)

    def some_type(self, vectors=0.2):
        lane = self.r.choice(self.lanes)
        if self.r.random() >= vectors:
            return lane
        shapes = [value.type.shape for value in self.scope if isinstance(value.type, Vector)]
        return Vector(lane, self.r.choice(shapes + [(2,), (3,), (4,), (5,), (2, 2), (2, 3)]))
