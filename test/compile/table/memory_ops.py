"""The memref ops that the kernels in ../Inputs leave out. %m starts as operand %a."""

from formats import I32, INDEX
from row import Row, Vector

START = """%zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %m = memref.alloca() : memref<6xi32>
    vector.store %a, %m[%zero] : memref<6xi32>, $0
"""
GRID = """%grid = memref.expand_shape %m [[0, 1]] output_shape [2, 3]
    : memref<6xi32> into memref<2x3xi32>"""


def row(name, text, position):
    """Returns a row whose text loads one element. `position` says which, for %b from 0 to 2."""
    inputs = [((10, 21, 32, 43, 54, 65), n) for n in range(3)]

    def model(a, b):
        return a[position(b)]

    operands = [Vector(I32, (6,)), INDEX]
    return Row(f"memref.{name}", operands, [I32], START + text, model, inputs, is_elementwise=False)


def rows():
    text = f"{GRID}\n%r0 = memref.load %grid[%one, %b] : memref<2x3xi32>"
    yield row("expand_shape", text, lambda b: 3 + b)

    tall = "memref<3x2xi32, strided<[1, 3]>>"
    text = f"""{GRID}
        %tall = memref.transpose %grid (m, n) -> (n, m) : memref<2x3xi32> to {tall}
        %r0 = memref.load %tall[%b, %one] : {tall}"""
    yield row("transpose", text, lambda b: 3 + b)

    text = f"""{GRID}
        %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %grid
            : memref<2x3xi32> -> memref<i32>, index, index, index, index, index
        %at = arith.addi %strides#0, %b : index
        %r0 = memref.load %m[%at] : memref<6xi32>"""
    yield row("extract_strided_metadata", text, lambda b: 3 + b)

    text = """%sizes = arith.constant dense<[3, 2]> : vector<2xi32>
        %shape = memref.alloca() : memref<2xi32>
        vector.store %sizes, %shape[%zero] : memref<2xi32>, vector<2xi32>
        %tall = memref.reshape %m(%shape) : (memref<6xi32>, memref<2xi32>) -> memref<?x?xi32>
        %r0 = memref.load %tall[%b, %one] : memref<?x?xi32>"""
    yield row("reshape", text, lambda b: 2 * b + 1)

    private = "memref<6xi32, #gpu.address_space<private>>"
    text = f"""%same = memref.memory_space_cast %m : memref<6xi32> to {private}
        %r0 = memref.load %same[%b] : {private}"""
    yield row("memory_space_cast", text, int)

    text = """%other = memref.alloca() : memref<6xi32>
        %from, %to = memref.distinct_objects %m, %other : memref<6xi32>, memref<6xi32>
        memref.prefetch %from[%b], read, locality<0>, data : memref<6xi32>
        memref.copy %from, %to : memref<6xi32> to memref<6xi32>
        %r0 = memref.load %to[%b] : memref<6xi32>"""
    yield row("distinct_objects", text, int)

    text = """%r0 = memref.alloca_scope -> i32 {
          %copy = memref.alloca() : memref<6xi32>
          memref.copy %m, %copy : memref<6xi32> to memref<6xi32>
          %element = memref.load %copy[%b] : memref<6xi32>
          memref.alloca_scope.return %element : i32
        }"""
    yield row("alloca_scope", text, int)
