"""Random kernels that compute. Each is a row of the op table, with the interpreter as model."""

import re

import affine
import arithmetic
import graphs
import lanes
import regions
from formats import F64, FLOATS, I32, INDEX, INTEGERS
from packing import WORKGROUP
from program import Builder, Undefined
from row import Row, count_of, value_of

#: The driver's time goes mostly to loads and stores, so a kernel has few.
OPERANDS, RESULTS, RESULT_LANES = 3, 4, 8


def random_row(r, name, capabilities):
    others = [t for t in INTEGERS + FLOATS if t != F64 or "Float64" in capabilities]
    steps = dict(arithmetic.STEPS)
    for family in r.sample([affine, graphs, lanes, regions], r.randint(1, 3)):
        steps |= family.STEPS
    # Control flow needs index and i32. The kernel's own two types are drawn more often.
    b = Builder(
        r, [INDEX, I32, *r.sample(others, 2) * 3], steps, "SignedZeroInfNanPreserve" in capabilities
    )
    operand_types = [INDEX] + [b.some_type() for _ in range(OPERANDS - 1)]
    with b.nested(operand_types, is_at_top=True) as block:
        memory = lanes.allocate(b) if r.random() < 0.2 else None
        if memory:
            steps[lanes.transfer] = 10
        b.fill(r.randint(4, 9))
        if memory:
            lanes.read_row(b, memory)
        block.results = results_of(b)
    inputs = [tuple(map(b.random_bits, operand_types)) for _ in range(WORKGROUP)]

    def model(*operands):
        return block.run({}, operands)

    while True:
        try:
            b.check_known_values()
            for bits in inputs:
                model(*map(value_of, operand_types, bits))
            break
        except Undefined:
            pass
    names = {value.name: f"%r{number}" for number, value in enumerate(block.results)}
    names |= {
        value.name: f"%{letter}" for value, letter in zip(block.arguments, "abc", strict=True)
    }
    text = re.sub(r"%v\d+", lambda found: names.get(found[0], found[0]), str(block))
    options = {"is_elementwise": False, "symbols": "\n".join(map(str, b.functions))}
    result_types = [result.type for result in block.results]
    return Row(name, operand_types, result_types, text, model, inputs, **options)


def results_of(b):
    """Returns the latest values that nothing uses."""
    while all(value.is_used for value in b.scope[OPERANDS:]):
        arithmetic.compute(b)
    results, count = [], 0
    for value in reversed(b.scope[OPERANDS:]):
        if not value.is_used and len(results) < RESULTS and count < RESULT_LANES:
            results.append(value)
            count += count_of(value.type)
    return results
