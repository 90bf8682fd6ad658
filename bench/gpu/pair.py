"""A kernel in MLIR, and its twin: the same algorithm, written by hand in GLSL.

Every kernel has 256 invocations in a group, and its last buffer is its output. The two do the same
float operations in the same order, or have inputs that make every sum exact, so their outputs
are equal.
"""

from collections.abc import Iterable
from dataclasses import dataclass

MB = 1 << 20
SHARED = "#gpu.address_space<workgroup>"
BASE = "vulkan1.3+subgroups"
RICH = BASE + "+float16+int16+int8+storage16+storage8+dot-product+cooperative-matrix+memory-model"
EXTENSIONS = [
    "EXT_shader_explicit_arithmetic_types",
    "EXT_control_flow_attributes",
    "EXT_integer_dot_product",
    "KHR_shader_subgroup_arithmetic",
    "KHR_cooperative_matrix",
    "KHR_memory_scope_semantics",
]
CONSTANTS = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]


@dataclass
class Buffer:
    memref: str
    #: The element type of its GLSL array.
    glsl: str
    size: int
    #: f32, f16 or bf16 for quarters from -1 to 1, or bytes for random ones, or zeros.
    content: str


@dataclass
class Pair:
    name: str
    target: str
    groups: tuple[int, int]
    #: They are %a, %b and %c, and the last is %o.
    buffers: list[Buffer]
    #: Both bodies have the ids g, t, bx and by: global, local, and the group's.
    mlir_body: str
    glsl_body: str
    attributions: str = ""
    glsl_globals: str = ""
    output_qualifier: str = "writeonly"

    def named_buffers(self) -> list[tuple[str, Buffer]]:
        return list(zip("abc"[: len(self.buffers) - 1] + "o", self.buffers, strict=True))

    def mlir(self) -> str:
        arguments = ", ".join(f"%{name}: {it.memref}" for name, it in self.named_buffers())
        attributions = f"workgroup({self.attributions})" if self.attributions else ""
        constants = lines(f"%c{n} = arith.constant {n} : index" for n in CONSTANTS)
        return f"""gpu.module @kernels {{
  gpu.func @main({arguments}) {attributions} kernel
      attributes {{known_block_size = array<i32: 256, 1, 1>}} {{{constants}
    %g = gpu.global_id x
    %t = gpu.thread_id x
    %bx = gpu.block_id x
    %by = gpu.block_id y{self.mlir_body}
    gpu.return
  }}
}}
"""

    def glsl(self) -> str:
        text = ["#version 460", *(f"#extension GL_{name} : enable" for name in EXTENSIONS)]
        text.append("layout(local_size_x = 256) in;")
        for binding, (name, it) in enumerate(self.named_buffers()):
            qualifier = self.output_qualifier if name == "o" else "readonly"
            block = f"buffer B{binding} {{ {it.glsl} {name}[]; }};"
            text.append(f"layout(binding = {binding}) restrict {qualifier} {block}")
        return (
            "\n".join(text)
            + f"""
{self.glsl_globals}
void main() {{
  uint g = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
  uint bx = gl_WorkGroupID.x, by = gl_WorkGroupID.y;{self.glsl_body}
}}
"""
        )


def lines(rows: Iterable[str]) -> str:
    return "".join(f"\n    {row}" for row in rows)
