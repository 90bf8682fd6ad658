"""The affine dialect. Its `mod` and `floordiv` are Python's `%` and `//`, also below zero."""

from functools import reduce
from itertools import product

from control_ops import SMALL, row
from formats import INDEX

NUMBERS = [
    0,
    1,
    -1,
    5,
    -5,
    6,
    -6,
    7,
    -7,
    8,
    -8,
    -9,
    1000003,
    INDEX.least,
    INDEX.least + 1,
    INDEX.most,
]
DIVISIONS = {
    "mod": lambda a, b: a % b,
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
}


def indices(name, results, text, model, *numbers):
    return row(f"affine.{name}", [INDEX] * len(numbers), [INDEX] * results, text, model, *numbers)


def maps():
    divisors = [1, 2, 3, 8, INDEX.most]
    for name, divide in DIVISIONS.items():
        text = f"%r0 = affine.apply affine_map<(d)[s] -> (d {name} s)>(%a)[%b]"
        yield indices(f"apply {name}", 1, text, divide, NUMBERS, divisors)
        text = "\n".join(
            f"%r{n} = affine.apply affine_map<(d) -> (d {name} {divisor})>(%a)"
            for n, divisor in enumerate(divisors)
        )

        def by_each(a, divide=divide):
            return [divide(a, divisor) for divisor in divisors]

        yield indices(f"apply {name} constant", len(divisors), text, by_each, NUMBERS)
    text = "%r0 = affine.apply affine_map<(d)[s] -> (d * -3 + d * s - s + 7)>(%a)[%b]"
    yield indices("apply", 1, text, lambda a, b: a * -3 + a * b - b + 7, SMALL, SMALL)
    for choose in (min, max):

        def model(a, b, choose=choose):
            return choose(a, b - 2, 1)

        text = f"%r0 = affine.{choose.__name__} affine_map<(d)[s] -> (d, s - 2, 1)>(%a)[%b]"
        yield indices(choose.__name__, 1, text, model, NUMBERS, SMALL)

    def digits(a, b):
        return [a // (b * 4), a // 4 % b, a % 4]

    text = "%r0, %r1, %r2 = affine.delinearize_index %a into (%b, 4) : index, index, index"
    yield indices("delinearize_index", 3, text, digits, NUMBERS, [1, 3, 8])
    text = "%r0 = affine.linearize_index [%a, %b, %a] by (%c, 4) : index"
    numbers = SMALL, SMALL, [1, 3]
    yield indices("linearize_index", 1, text, lambda a, b, c: (a * c + b) * 4 + a, *numbers)


def control():
    text = """%r0 = affine.for %n = max affine_map<()[s] -> (s, -2)>()[%a]
            to min affine_map<()[s] -> (s * 2, 7)>()[%b] step 2 iter_args(%sum = %b) -> index {
          %term = affine.apply affine_map<(d) -> (d mod 3)>(%n)
          %more = arith.addi %sum, %term : index
          affine.yield %more : index
        }"""

    def loop(a, b):
        return b + sum(n % 3 for n in range(max(a, -2), min(2 * b, 7), 2))

    yield indices("for", 1, text, loop, SMALL, SMALL)

    text = """%r0 = affine.if affine_set<(d)[s] : (d mod 2 - 1 == 0, s - d >= 0)>(%a)[%b] -> index {
          affine.yield %a : index
        } else {
          affine.yield %b : index
        }"""
    yield indices("if", 1, text, lambda a, b: a if a % 2 and b >= a else b, SMALL, SMALL)

    text = """%sum, %common = affine.parallel (%m, %n) = (symbol(%a), 0) to (symbol(%b), 4)
            step (1, 3) reduce ("addi", "andi") -> (i32, i32) {
          %index = affine.apply affine_map<(m, n) -> (m * 2 - n)>(%m, %n)
          %term = arith.index_cast %index : index to i32
          affine.yield %term, %term : i32, i32
        }
        %r0 = arith.index_cast %sum : i32 to index
        %r1 = arith.index_cast %common : i32 to index"""

    def parallel(a, b):
        terms = [2 * m - n for m, n in product(range(a, b), [0, 3])]
        return [sum(terms), reduce(int.__and__, terms, -1)]

    yield indices("parallel", 2, text, parallel, SMALL, SMALL)

    text = """%m = memref.alloca() : memref<6xi32>
        affine.for %n = 0 to 6 {
          %number = arith.index_cast %n : index to i32
          affine.store %number, %m[5 - %n] : memref<6xi32>
        }
        affine.prefetch %m[symbol(%a) mod 6], read, locality<3>, data : memref<6xi32>
        %two = affine.vector_load %m[symbol(%a) mod 5] : memref<6xi32>, vector<2xi32>
        affine.vector_store %two, %m[2] : memref<6xi32>, vector<2xi32>
        %element = affine.load %m[symbol(%b) mod 6] : memref<6xi32>
        %r0 = arith.index_cast %element : i32 to index"""

    def accesses(a, b):
        memory = [5, 4, 3, 2, 1, 0]
        memory[2:4] = memory[a % 5 : a % 5 + 2]
        return memory[b % 6]

    yield indices("load and store", 1, text, accesses, SMALL, SMALL)


def rows():
    yield from maps()
    yield from control()
