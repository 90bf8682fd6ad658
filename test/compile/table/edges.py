"""The operands that ops get wrong, as bit patterns. An op of more operands gets a shorter list."""

import random
from functools import cache
from itertools import product
from math import e, inf, nan, pi


def patterns(t, numbers):
    return list(dict.fromkeys(map(t.bits, numbers)))


@cache
def few(t):
    if t.is_float:
        return patterns(t, [0.0, -0.0, 1, -2.5, t.most, inf, -inf, nan])
    return patterns(t, [0, 1, -1, 7, -3, t.least, t.most])


@cache
def some(t):
    if t.is_float:
        step = t.ulp(1)
        numbers = [-1, 0.5, 2, 3, -3, 0.1, 7.3, 1 + step, step / 2 - 1, step / 2, -t.most]
        numbers += [t.least_normal, -t.ulp(0), 3 * t.ulp(0)]
    else:
        half = 1 << t.width // 2
        numbers = [2, -2, 3, -7, t.least + 1, t.most - 1, half, half - 1, -half, half // 2]
        numbers += [t.width - 1, 0x9E3779B97F4A7C15, 0x3C6EF372A54FF53A]
    return list(dict.fromkeys(few(t) + patterns(t, numbers)))


@cache
def many(t):
    if t.width <= 8:
        return list(range(1 << t.width))
    r = random.Random(t.name)
    if t.is_float:
        whole = 2.0**t.fraction
        sizes = [0.25, 0.5 - t.ulp(0.25), 0.75, 1.5, 2.5, 3.5, 8, 10, 27, 100, 1000, e]
        sizes += [pi / 4, pi / 2, pi, 2 * pi, whole - 0.5, whole / 2 + 0.5, whole + 1, 2 * whole]
        sizes += [1e-30, 1e-20, 1e-10, 1e-5, 1e-3, 0.99, 1.01, 1e4, 1e6, 1e10, 1e20, 1e30, 1e200]
        # Near these, the exponentials leave the range of f16, f32 and f64.
        sizes += [11, 15.9, 17, 87, 88.5, 89.2, 104, 127.5, 128, 708, 709.5, 710.2, 1023.5]
        sizes += [r.uniform(0, 6) for _ in range(12)]
        numbers = [sign * size for size in sizes + list(map(t.value, some(t))) for sign in (1, -1)]
    else:
        numbers = [(1 << n) - less for n in range(t.width) for less in (0, 1)]
        numbers += [r.getrandbits(t.width) >> r.randrange(t.width) for _ in range(12)]
        numbers += [-number for number in numbers[::3]]
    return list(dict.fromkeys(some(t) + patterns(t, numbers)))


def scattered(types, count):
    """Returns seeded tuples of ordinary operands, whose digits are all in use."""
    r = random.Random(str(types))

    def one(t):
        if t.is_float:
            return t.bits(r.uniform(-2, 2) * 2.0 ** r.randint(-3, 3))
        return t.bits(r.choice([1, -1]) * r.getrandbits(r.choice([t.width, r.randint(1, t.width)])))

    return [tuple(map(one, types)) for _ in range(count)]


def combinations(types):
    if len(types) == 1:
        return [(bits,) for bits in many(types[0])]
    choose = some if len(types) == 2 else few
    return list(dict.fromkeys([*product(*map(choose, types)), *scattered(types, 28)]))
