"""Steps of a random program that have regions: the ops of scf. Loops run few times, or none."""

from arithmetic import binary, condition, convert, outcome, pick, small, used
from formats import I1, I32, INDEX
from program import Statement, declared, names, typed, types
from row import lane_of

DEEPEST = 3


def carried_types(b):
    return [b.some_type() for _ in range(b.r.randint(1, 2))]


def finish(b, result_types):
    """Fills the current block, and chooses what it passes on."""
    b.fill(b.r.randint(0, 2 if b.depth < DEEPEST else 1) if b.depth <= DEEPEST else 0)
    b.block.results = [outcome(b, t) for t in result_types]


def region(b, result_types, argument_types=()):
    with b.nested(argument_types) as block:
        finish(b, result_types)
    return block


def braces(block, terminator="scf.yield"):
    return f"{{\n{block}\n{terminator} {typed(block.results)}\n}}"


def add(b, result_types, text, model):
    """Adds an op with regions. `model` computes its results from the dictionary of all values."""
    results = b.define(result_types)

    def run(values):
        values.update(zip(results, model(values), strict=True))

    b.block.statements.append(Statement(lambda: f"{names(results)} = {text()}", run))


def bound(arguments, initial):
    return ", ".join(
        f"{argument} = {value}" for argument, value in zip(arguments, initial, strict=True)
    )


def iterate(body, counts, initial, values):
    carried = [values[value] for value in initial]
    for count in counts:
        carried = body.run(values, [count, *carried])
    return carried


def if_else(b):
    test, results = condition(b), carried_types(b)
    first, second = region(b, results), region(b, results)

    def text():
        return f"scf.if {test} -> ({types(first.results)}) {braces(first)} else {braces(second)}"

    add(b, results, text, lambda values: (first if values[test] else second).run(values))


def for_loop(b):
    counter = b.r.choice([t for t in b.lanes if not t.is_float and t.width >= 8])
    low, high, step = (
        small(b, counter, 2),
        small(b, counter, 5),
        b.constant(counter, b.r.randint(1, 2)),
    )
    bounds, results = [low, high, used(step)], carried_types(b)
    initial = [pick(b, t) for t in results]
    body = region(b, results, [counter, *results])

    def text():
        return (
            f"scf.for {body.arguments[0]} = {low} to {high} step {step} "
            f"iter_args({bound(body.arguments[1:], initial)}) -> ({types(initial)}) "
            f": {counter} {braces(body)}"
        )

    def model(values):
        return iterate(body, range(*(values[value] for value in bounds)), initial, values)

    add(b, results, text, model)


def spend(b, fuel):
    """Returns a random condition that fails once the fuel is gone, and the fuel that is left."""
    left = binary(b, "shrui", fuel, b.constant(I32, 1))
    has_fuel = convert(b, fuel, I1)
    return binary(b, "andi", has_fuel, binary(b, "ori", condition(b), condition(b))), left


def full_tank(b):
    """Returns a loop's initial fuel: a mask of low bits, with one for each trip."""
    return used(b.constant(I32, b.r.choice([1, 3, 7, 15])))


def while_loop(b):
    ahead, results = [I32, *carried_types(b)], [I32, *carried_types(b)]
    initial = [full_tank(b)] + [pick(b, t) for t in ahead[1:]]
    with b.nested(ahead) as before:
        finish(b, results[1:])
        before.results[:0] = spend(b, before.arguments[0])
    after = region(b, ahead[1:], results)
    after.results.insert(0, after.arguments[0])

    def text():
        test, *passed = before.results
        return (
            f"scf.while ({bound(before.arguments, initial)}) "
            f": ({types(initial)}) -> ({types(passed)}) {{\n"
            f"{before}\nscf.condition({test}) {typed(passed)}\n}} do {{\n"
            f"^bb0({declared(after.arguments)}):\n{after}\nscf.yield {typed(after.results)}\n}}"
        )

    def model(values):
        carried = [values[value] for value in initial]
        while True:
            goes_on, *passed = before.run(values, carried)
            if not goes_on:
                return passed
            carried = after.run(values, passed)

    add(b, results, text, model)


def index_switch(b):
    selector, results = small(b, INDEX, 4), carried_types(b)
    cases = {n: region(b, results) for n in b.r.sample(range(-3, 4), b.r.randint(0, 3))}
    default = region(b, results)

    def text():
        listed = "".join(f"case {n} {braces(block)}\n" for n, block in cases.items())
        head = f"scf.index_switch {selector} -> {types(default.results)}"
        return f"{head}\n{listed}default {braces(default)}"

    add(b, results, text, lambda values: cases.get(values[selector], default).run(values))


def parallel(b):
    """Adds a reduction that no order can change, over a body that does not see the private
    memory.
    """
    t = b.r.choice([lane for lane in b.lanes if not lane.is_float])
    bounds = [small(b, INDEX, 2), small(b, INDEX, 4), used(b.constant(INDEX, b.r.randint(1, 2)))]
    start = pick(b, t)
    with b.nested([INDEX], [v for v in b.scope if lane_of(v.type) in [*b.lanes, I1]]) as body:
        finish(b, [t])
    with b.nested([t, t]) as join:
        join.results = [binary(b, b.r.choice(["addi", "xori", "maxsi", "minui"]), *join.arguments)]

    def text():
        low, high, step = bounds
        return (
            f"scf.parallel ({body.arguments[0]}) = ({low}) to ({high}) step ({step}) "
            f"init ({start}) -> {t} {{\n{body}\nscf.reduce({typed(body.results)}) {{\n"
            f"^bb0({declared(join.arguments)}):\n{join}\n"
            f"scf.reduce.return {typed(join.results)}\n}}\n}}"
        )

    def model(values):
        total = [values[start]]
        for count in range(*(values[value] for value in bounds)):
            total = join.run(values, total + body.run(values, [count]))
        return total

    add(b, [t], text, model)


STEPS = {if_else: 2, for_loop: 2, while_loop: 1, index_switch: 1, parallel: 1}
