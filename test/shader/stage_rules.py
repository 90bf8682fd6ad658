"""Tries in each stage what only some may do. `llc` must refuse just the others, with the cause, and
write a valid module for the rest."""

import subprocess
import sys
from dataclasses import dataclass

COMPUTE, VERTEX, PIXEL = ALL = ("compute", "vertex", "pixel")
INPUT, OUTPUT = 7, 8
BUILT_IN, FLAT, LOCATION, COMPONENT, INDEX = 11, 14, 30, 31, 32


@dataclass
class Rule:
    """Code that only `stages` may have."""

    stages: tuple
    #: Part of the error in any other stage.
    cause: str
    body: str
    variables: str = ""
    #: Part of the assembly in those stages.
    shows: str = ""
    size: str = "4,4,1"


def variable(space, ty, *decorations, name="v"):
    """Returns a use of a global variable, and the variable's declaration."""
    nodes = ", ".join(f"!{{{', '.join(f'i32 {word}' for word in it)}}}" for it in decorations)
    place = f"ptr addrspace({space}) @{name}"
    use = f"store {ty} zeroinitializer, {place}" if space == OUTPUT else f"load {ty}, {place}"
    return (
        use,
        f"@{name} = external addrspace({space}) global {ty}, !spirv.Decorations !{{{nodes}}}",
    )


def pair(space, ty, first, second):
    both = variable(space, ty, *first, name="a"), variable(space, ty, *second, name="b")
    return map("\n".join, zip(*both, strict=True))


def texel(parameters, use="load i32, ptr addrspace(11) %at"):
    ty = f'target("spirv.Image", {parameters})'
    binding = "i32 0, i32 0, i32 1, i32 0, ptr null"
    return f"""%image = call {ty} @llvm.spv.resource.handlefrombinding({binding})
%at = call ptr addrspace(11) @llvm.spv.resource.getpointer({ty} %image, i32 0)
{use}"""


def instructions():
    slope, group = "call float @llvm.spv.ddx.coarse(float 1.0)", "split into fours"
    yield Rule((COMPUTE, PIXEL), "cannot take a derivative", slope)
    for size, mode in [("8,1,1", "Linear"), ("2,6,3", "Quads")]:
        yield Rule((COMPUTE,), None, slope, shows=f"DerivativeGroup{mode}", size=size)
    yield Rule((PIXEL,), {COMPUTE: group, VERTEX: "derivative"}, slope, size="6,1,1")
    yield Rule((PIXEL,), "cannot discard", "call void @llvm.spv.discard()")
    barrier = "call void @llvm.spv.group.memory.barrier.with.group.sync()"
    yield Rule((COMPUTE,), "cannot wait for its workgroup", barrier)
    yield Rule((COMPUTE,), "workgroup's size", "call i32 @llvm.spv.workgroup.size(i32 0)")
    yield Rule((COMPUTE,), "built-in GlobalInvocationId", "call i32 @llvm.spv.thread.id(i32 0)")
    yield Rule(ALL, "", "call void @llvm.trap()")
    for scope in ["subgroup", "workgroup", "device"]:
        yield Rule(ALL, "", f'fence syncscope("{scope}") seq_cst', shows="OpMemoryBarrier")
    add = 'atomicrmw add ptr addrspace(11) %at, i32 1 syncscope("workgroup") seq_cst'
    yield Rule(ALL, "", texel("i32, 5, 2, 0, 0, 2, 33", add))
    yield Rule((), "an atomic needs a storage image", texel("i32, 5, 2, 0, 0, 2, 0", add))
    yield Rule((), "an atomic needs a storage image", texel("i32, 5, 2, 0, 0, 1, 33", add))
    yield Rule((), "how it is used", texel("i32, 5, 2, 0, 0, 0, 0"))
    yield Rule((), "has texels of float", texel("i32, 5, 2, 0, 0, 2, 3"))
    yield Rule((), "of this shape", texel("i32, 4, 2, 0, 0, 2, 0"))


def variables():
    drawing, here, in_compute = (VERTEX, PIXEL), (LOCATION, 0), "only built-in inputs"
    yield Rule((COMPUTE,), "groupshared", *variable(3, "i32"))
    yield Rule((), "has no binding", *variable(11, "i32"))
    for space in [1, 11, 12]:
        yield Rule(ALL, "", "", f"@unused = addrspace({space}) global i32 undef")
    yield Rule((), "does not allow Flat", *variable(10, "i32", [FLAT]))
    yield Rule((), "one variable of push constants", *pair(13, "i32", [], []))
    for space in [INPUT, OUTPUT]:
        for ty in ["i1", "<3 x i1>", "[2 x i32]", "{float, double}", "half"]:
            yield Rule(drawing, in_compute, *variable(space, ty, here))
        yield Rule(drawing, in_compute, *variable(space, "i32", here, [FLAT]))
    yield Rule(drawing, in_compute, *pair(INPUT, "float", [here], [here, (COMPONENT, 1)]))
    blended = pair(OUTPUT, "float", [here, (INDEX, 0)], [here, (INDEX, 1)])
    yield Rule((PIXEL,), "does not allow Index", *blended)
    for cause, parts in [
        ("needs a Location", variable(INPUT, "float")),
        ("16, 32 or 64 bits", variable(INPUT, "i8", here)),
        ("16, 32 or 64 bits", variable(OUTPUT, "[2 x i1]", here)),
        ("fit at component 2", variable(INPUT, "<3 x float>", here, (COMPONENT, 2))),
        ("two variables are at location 0", pair(OUTPUT, "float", [here], [here])),
    ]:
        yield Rule((), {COMPUTE: in_compute, VERTEX: cause, PIXEL: cause}, *parts)
    yield Rule((), "does not allow Location", *variable(INPUT, "i32", (BUILT_IN, 36), here))
    yield Rule((), "wrong type; declare it as i32", *variable(INPUT, "i64", (BUILT_IN, 36)))
    yield Rule((), "built-in", *pair(OUTPUT, "float", [(BUILT_IN, 22)], [(BUILT_IN, 22)]))


def built_ins():
    """Lists each built-in's number and type, and the stages that read it and that write it."""
    for numbers, ty, readers, writers in [
        ([24, 26, 27, 28], "<3 x i32>", [COMPUTE], []),
        ([29, 38, 40], "i32", [COMPUTE], []),
        ([42, 43, 4424, 4425, 4426], "i32", [VERTEX], []),
        ([0], "<4 x float>", [], [VERTEX]),
        ([1], "float", [], [VERTEX]),
        ([4432], "i32", [], [VERTEX]),
        ([3, 4], "[2 x float]", [PIXEL], [VERTEX]),
        ([9, 10], "i32", [PIXEL], [VERTEX]),
        ([4440], "i32", [VERTEX, PIXEL], []),
        ([15], "<4 x float>", [PIXEL], []),
        ([5286, 5287], "<3 x float>", [PIXEL], []),
        ([16, 19], "<2 x float>", [PIXEL], []),
        ([7, 17, 18, 23, 4444, 5264, 5293], "i32", [PIXEL], []),
        ([5292], "<2 x i32>", [PIXEL], []),
        ([20], "[1 x i32]", [PIXEL], [PIXEL]),
        ([22], "float", [], [PIXEL]),
        ([5014], "i32", [], [PIXEL]),
        ([4416], "<4 x i32>", ALL, []),
        ([36, 41, 4438, 4160, 5376], "i32", ALL, []),
        ([8, 25, 30], "i32", [], []),
    ]:
        for number in numbers:
            yield Rule(readers, "the built-in", *variable(INPUT, ty, (BUILT_IN, number)))
        yield Rule(writers, "the built-in", *variable(OUTPUT, ty, (BUILT_IN, numbers[0])))


def fault(rule, stages):
    """The entry points call the body through another function, so a rule must follow calls."""
    entries = [
        f"""define void @{stage}() "hlsl.shader"="{stage}" "hlsl.numthreads"="{rule.size}" {{
call void @middle()\nret void\n}}"""
        for stage in stages
    ]
    functions = [
        f"define internal void @{name}() noinline {{\n{body}\nret void\n}}"
        for name, body in [("body", rule.body), ("middle", "call void @body()")]
    ]
    source = "\n".join([rule.variables, *functions, *entries]).encode()
    command = ["llc", "-mtriple=spirv1.6-unknown-vulkan1.3", "-filetype=obj"]
    done = subprocess.run(command, input=source, capture_output=True)
    error = done.stderr.decode()
    if stages[0] not in rule.stages:
        cause = rule.cause[stages[0]] if isinstance(rule.cause, dict) else rule.cause
        is_told = done.returncode == 1 and "in function @" in error and cause in error
        return None if is_told else f"it is not refused for {cause!r}: {error}"
    validate = ["spirv-val", "--target-env", "vulkan1.3", "-"]
    checked = subprocess.run(validate, input=done.stdout, capture_output=True)
    if done.returncode or checked.returncode:
        return error + checked.stderr.decode()
    if rule.shows and rule.shows.encode() not in subprocess.check_output(
        ["spirv-dis"], input=done.stdout
    ):
        return f"it has no {rule.shows}"
    return None


def main():
    failures = 0
    for rule in [*instructions(), *variables(), *built_ins()]:
        # A rule with no cause says nothing of the other stages.
        modules = [[stage] for stage in (rule.stages if rule.cause is None else ALL)]
        for stages in modules + [rule.stages] * (len(rule.stages) > 1):
            if found := fault(rule, stages):
                failures += 1
                print(f"in {', '.join(stages)}:\n{rule.variables}\n{rule.body}\n{found}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
