"""Seeded random types for a buffer, spelled in MLIR and in GLSL."""

from dataclasses import dataclass

# MLIR's name: GLSL's name, and the prefix of its vectors and matrices.
SCALARS = {
    "i8": ("int8_t", "i8"),
    "i16": ("int16_t", "i16"),
    "i32": ("int", "i"),
    "i64": ("int64_t", "i64"),
    "f16": ("float16_t", "f16"),
    "f32": ("float", ""),
    "f64": ("double", "d"),
}
ADDRESS = "!spirv.ptr<!spirv.struct<(f32)>, PhysicalStorageBuffer>"


@dataclass
class Number:
    """A scalar, vector or matrix."""

    scalar: str
    lanes: int = 1
    columns: int = 1

    def __str__(self):
        vector = self.scalar if self.lanes == 1 else f"vector<{self.lanes}x{self.scalar}>"
        return vector if self.columns == 1 else f"!spirv.matrix<{self.columns} x {vector}>"


class Address:
    def __str__(self):
        return ADDRESS


@dataclass
class Array:
    element: object
    length: int | None

    def __str__(self):
        kind = f"array<{self.length} x " if self.length else "rtarray<"
        return f"!spirv.{kind}{self.element}>"


@dataclass
class Struct:
    members: list
    # GLSL can say this only of a block's member, and it holds for every matrix inside.
    row_major: list

    def __str__(self):
        members = (
            f"{member} [RowMajor]" if by_rows and is_matrix(member) else str(member)
            for member, by_rows in zip(self.members, self.row_major, strict=True)
        )
        return f"!spirv.struct<({', '.join(members)})>"


def is_matrix(ty):
    return is_matrix(ty.element) if isinstance(ty, Array) else getattr(ty, "columns", 1) > 1


def random_type(rng, depth, by_rows, addresses):
    kind = rng.random()
    if depth and kind < 0.25:
        return Array(random_type(rng, depth - 1, by_rows, addresses), rng.randint(1, 3))
    if depth and kind < 0.5:
        count = rng.randint(1, 4)
        members = [random_type(rng, depth - 1, by_rows, addresses) for _ in range(count)]
        return Struct(members, [by_rows] * count)
    if addresses and rng.random() < 0.05:
        return Address()
    scalar = rng.choice(list(SCALARS))
    if scalar[0] == "f" and rng.random() < 0.4:
        return Number(scalar, rng.randint(2, 4), rng.randint(2, 4))
    return Number(scalar, rng.choice([1, 1, 2, 3, 4]))


def random_block(rng, depth, runtime_array=False, addresses=False):
    row_major = [rng.random() < 0.3 for _ in range(rng.randint(1, 5))]
    members = [random_type(rng, depth, by_rows, addresses) for by_rows in row_major]
    if runtime_array:
        members[-1] = Array(members[-1], None)
    return Struct(members, row_major)


def glsl_members(struct, declarations, is_block=False):
    """The text between a struct's braces. The structs that it needs are added to a list."""
    lines = []
    for index, ty in enumerate(struct.members):
        lengths = ""
        while isinstance(ty, Array):
            ty, lengths = ty.element, f"{lengths}[{ty.length or ''}]"
        if isinstance(ty, Struct):
            body = glsl_members(ty, declarations)
            name = f"S{len(declarations)}"
            declarations.append(f"struct {name} {{ {body} }};")
        elif isinstance(ty, Address):
            name = "Address"
        elif ty.columns > 1:
            name = f"{SCALARS[ty.scalar][1]}mat{ty.columns}x{ty.lanes}"
        else:
            name = (
                f"{SCALARS[ty.scalar][1]}vec{ty.lanes}" if ty.lanes > 1 else SCALARS[ty.scalar][0]
            )
        order = "layout(row_major) " if is_block and struct.row_major[index] else ""
        lines.append(f"{order}{name} m{index}{lengths};")
    return " ".join(lines)
