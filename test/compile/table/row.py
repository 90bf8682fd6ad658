"""A row of the table: some MLIR, the operands to try, and a model of what it must give.

    Row("arith.addi", [I8, I8], [I8], "%r0 = arith.addi %a, %b : $0", lambda a, b: a + b)

The operands are %a, %b, and so on, and the results %r0, %r1, and so on. `$n` is the type of
operand n, counting on through the results. It is a vector when the row runs in a vector form.
%i is the invocation's number.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import prod

import edges
from formats import F64

#: The ops that take an f64 on any target: moves, signs, comparisons and casts.
WITHOUT_FLOAT64 = re.compile(
    r"arith\.(constant|select|bitcast|negf|cmpf|extf|truncf|.itofp|fpto.i)|ub\."
    r"|math\.(absf|copysign|is)|complex\.(constant|re|im|neg|conj|eq|neq)"
)


@dataclass(frozen=True)
class Vector:
    """A vector type. Cases and models hold a value of it as the tuple of its lanes, in row-major
    order.
    """

    lane: object
    shape: tuple

    def __str__(self):
        return f"vector<{''.join(f'{size}x' for size in self.shape)}{self.lane}>"


def lane_of(t):
    return t.lane if isinstance(t, Vector) else t


def count_of(t):
    return prod(t.shape) if isinstance(t, Vector) else 1


def value_of(t, bits):
    return tuple(map(t.lane.value, bits)) if isinstance(t, Vector) else t.value(bits)


@dataclass(eq=False)
class Row:
    name: str
    operands: list
    results: list
    text: str
    #: From the operands' values to what is wanted of the result, or to a list for several results.
    #: It gives None where MLIR leaves the result undefined, and then those operands are not run.
    model: Callable
    #: Tuples of the operands' bits. The default is the edge values of their types.
    inputs: list | None = None
    #: Whether the same text works on vectors of the types.
    is_elementwise: bool = True
    #: What it needs of a target apart from Float64.
    capabilities: tuple = ()
    #: Functions and globals that the text refers to. `@_` starts a name that is the row's own.
    symbols: str = ""
    _right: set = field(default_factory=set)

    @cached_property
    def lanes(self):
        return list(dict.fromkeys(map(lane_of, self.operands + self.results)))

    def lacks(self, target):
        """Returns the capabilities that the row needs and `target` lacks. If there are any, it must
        be refused.
        """
        needs = list(self.capabilities)
        if F64 in self.lanes and not WITHOUT_FLOAT64.match(self.name):
            needs.append("Float64")
        return [capability for capability in needs if capability not in target.capabilities]

    @cached_property
    def cases(self):
        """Returns pairs of the operands' bits and what is wanted of each result."""
        inputs = edges.combinations(self.operands) if self.inputs is None else self.inputs
        pairs = ((bits, self._wanted(self.values(bits))) for bits in inputs)
        cases = [(bits, wanted) for bits, wanted in pairs if wanted is not None]
        assert cases, f"{self.name} is defined for none of its operands"
        return cases

    def values(self, bits):
        return list(map(value_of, self.operands, bits))

    def _wanted(self, values):
        wanted = self.model(*values)
        return wanted if wanted is None or isinstance(wanted, list) else [wanted]

    def is_right(self, number, got):
        """Judges the results' bits for the case of this number."""
        if (number, got) in self._right:
            return True
        bits, wanted = self.cases[number]
        if self._accepts(got, wanted) or any(self._accepts(got, w) for w in self._flushed(bits)):
            self._right.add((number, got))
            return True
        return False

    def _accepts(self, got, wanted):
        return all(
            all(t.lane.accepts(*lane) for lane in zip(bits, want, strict=True))
            if isinstance(t, Vector)
            else t.accepts(bits, want)
            for t, bits, want in zip(self.results, got, wanted, strict=True)
        )

    def _flushed(self, bits):
        """Returns the results that are right on a device that takes some subnormal operands for
        zero.
        """
        choices = [
            {value, t.flushed(value)} if getattr(t, "is_float", False) else [value]
            for t, value in zip(self.operands, self.values(bits), strict=True)
        ]
        return filter(None, map(self._wanted, product(*choices)))


def plain(name, t, arity, model, flags="", **options):
    """Returns the row of an op whose operands and result have one type."""
    text = f"%r0 = {name} {', '.join(['%a', '%b', '%c'][:arity])} {flags} : $0"
    return Row(f"{name} {flags}".strip(), [t] * arity, [t], text, model, **options)
