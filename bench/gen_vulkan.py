"""Prints a large deterministic compute shader as LLVM IR: gen_vulkan.py FUNCTIONS INSTRUCTIONS.

It has variables in memory, buffers, branches, loops and calls, but no convergence tokens.
"""

import random
import sys

BUFFER = 'target("spirv.VulkanBuffer", [0 x %Item], 12, 1)'
dice = random.Random(1)
lines: list[str] = []


def emit(instruction: str) -> str:
    lines.append(f"  %v{len(lines)} = {instruction}")
    return f"%v{len(lines) - 1}"


def member(number: int) -> str:
    index = emit(f"add i32 {emit('load i32, ptr %n')}, {dice.randrange(999)}")
    getpointer = "call ptr addrspace(11) @llvm.spv.resource.getpointer"
    item = emit(f"{getpointer}({BUFFER} %items, i32 {index})")
    step = emit(f"getelementptr inbounds %Item, ptr addrspace(11) {item}, i32 0, i32 {number}")
    return f"ptr addrspace(11) {step}"


def on_integers() -> None:
    mixed = emit(f"xor i32 {emit(f'load i32, {member(2)}')}, {emit('load i32, ptr %n')}")
    lines.append(f"  store i32 {emit(f'lshr i32 {mixed}, {dice.randrange(1, 8)}')}, ptr %n")


def on_floats() -> None:
    name = dice.choice(["sin", "sqrt", "fabs", "spv.frac"])
    value = emit(f"call float @llvm.{name}(float {emit('load float, ptr %x')})")
    value = emit(f"fmul fast float {value}, {dice.randrange(999)}.5")
    lines.extend([f"  store float {value}, ptr %x", f"  store float {value}, {member(1)}"])


def on_vectors() -> None:
    a, b = (f"<4 x float> {emit(f'load <4 x float>, {member(0)}')}" for _ in range(2))
    lines.append(f"  store float {emit(f'call float @llvm.spv.fdot({a}, {b})')}, ptr %x")


def statement() -> None:
    dice.choice([on_integers, on_floats, on_vectors])()


def construct() -> None:
    """An if with an else, or a loop."""
    at, is_loop = len(lines), dice.random() < 0.4
    lines.extend([f"  br label %test{at}", f"test{at}:"])
    test = emit(f"icmp ugt i32 {emit('load i32, ptr %n')}, {dice.randrange(999)}")
    lines.extend([f"  br i1 {test}, label %then{at}, label %else{at}", f"then{at}:"])
    on_integers()
    lines.extend([f"  br label %{'test' if is_loop else 'end'}{at}", f"else{at}:"])
    statement()
    lines.extend([f"  br label %end{at}", f"end{at}:"])


def function(number: int, size: int) -> None:
    lines.append(f"define internal spir_func void @f{number}(i32 %id) {{")
    end = len(lines) + size
    bind = "@llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)"
    lines.extend(["  %n = alloca i32", "  %x = alloca float", f"  %items = call {BUFFER} {bind}"])
    lines.extend(["  store i32 %id, ptr %n", "  store float 1.0, ptr %x"])
    while len(lines) < end:
        if dice.random() < 0.25:
            construct()
            # Its labels are no instructions.
            end += 4
        else:
            statement()
    lines.extend(["  ret void", "}"])


functions, instructions = map(int, sys.argv[1:])
print('target triple = "spirv1.6-unknown-vulkan1.3-compute"')
print("%Item = type { <4 x float>, float, i32 }")
print('@name = private constant [6 x i8] c"items\\00"')
for number in range(functions):
    function(number, instructions // functions - 8)
lines.append('define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="64,1,1" {')
thread = emit("call i32 @llvm.spv.thread.id(i32 0)")
lines.extend(f"  call spir_func void @f{number}(i32 {thread})" for number in range(functions))
print(*lines, "  ret void", "}", sep="\n")
