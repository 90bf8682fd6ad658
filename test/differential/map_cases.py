"""Random memrefs with numeric spaces, in every place that a type can be."""

from case import Case

CHANGED = "storage_class"
KNOWN = {"vulkan": {0, 1, *range(3, 13)}, "opencl": {0, 1, *range(3, 8)}}


def generate(r):
    option = r.choice(list(KNOWN))
    capabilities = r.choice([None, None, "Shader", "Kernel", "Shader, Vector16", "Linkage"])
    api = {"Shader": "vulkan", "Kernel": "opencl", "Shader, Vector16": "opencl"}
    known = sorted(KNOWN[api.get(capabilities, option)])

    def memref(depth=0):
        element = memref(depth + 1) if r.random() < 0.15 else r.choice(["f32", "i8", "index"])
        shape = r.choice(["", "4x", "?x2x", "*x"][: 3 if depth else 4])
        layout = ", strided<[2], offset: 3>" if shape == "4x" and r.random() < 0.3 else ""
        number = r.choice(known)
        space = r.choice(["", f", {number}", f", {number} : i32", ", #spirv.storage_class<Input>"])
        return f"memref<{shape}{element}{layout}{space}>"

    def a_type():
        return r.choice(
            [
                memref,
                memref,
                lambda: r.choice(["i1", "tensor<2xf32>", "!spirv.ptr<f32, Input>", "!other.type"]),
                lambda: f"tuple<{a_type()}, i8>",
                lambda: f"tuple<({memref()}) -> ({memref()})>",
                lambda: f"!async.value<{memref()}>",
            ]
        )()

    def attribute():
        return r.choice(
            [
                a_type,
                lambda: r.choice(['"memref<f32, 3>"', "7 : i8", "dense<1> : tensor<2xi8>"]),
                lambda: f"[{attribute()}, {attribute()}]",
                lambda: f"{{inner = {attribute()}}}",
            ]
        )()

    fails = r.random() < 0.1
    result = f"memref<f32, {r.choice([2, 13, -1])}>" if fails else a_type()
    parameter = a_type()
    target = f"#spirv.target_env<#spirv.vce<v1.0, [{capabilities}], []>, #spirv.resource_limits<>>"
    attributes = f"spirv.target_env = {target}" if capabilities else ""
    text = f"""module @CASE attributes {{{attributes}}} {{
  func.func @f(%a: {parameter} {{other.note = {attribute()}}}) {{
    %b = "other.op"(%a) ({{
    ^first(%c: {a_type()}):
      "other.jump"()[^second] : () -> ()
    ^second(%d: {a_type()}):
      "other.end"() : () -> ()
    }}) {{note = {attribute()}}} : ({parameter}) -> {result}
    return
  }}
}}
"""
    name = f"map-memref-spirv-storage-class{{client-api={option}}}"
    pipeline = f"builtin.module({name})"
    return Case(text, pipeline, fails=fails)
