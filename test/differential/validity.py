"""Whatever the drop-in passes convert in full for Vulkan must pass spirv-val as they emit it.

    validity.py memref|layout [--seed N] [--count N]

The modules are the differential test's. Only what a pipeline's other passes would add is added: a
variable for each memref argument, a value for each other argument, and an entry point.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import layout_cases
import memref_cases

SEPARATOR = "// -----\n"
EXTENSIONS = {
    "8Bit|Constant8": "SPV_KHR_8bit_storage",
    "16Bit|(Uniform|Constant|Output)16": "SPV_KHR_16bit_storage",
    "PhysicalStorageBuffer": "SPV_KHR_physical_storage_buffer",
    "BFloat16": "SPV_KHR_bfloat16",
}
EVERYTHING = """Shader, Int8, Int16, Int64, Float16, Float64, UniformAndStorageBuffer8BitAccess,
    StoragePushConstant8, StorageUniform16, StoragePushConstant16, PhysicalStorageBufferAddresses"""
INPUT_CAST = re.compile(r"(%\w+) = builtin.unrealized_conversion_cast %(?:arg|c)\w+ : .* to (.*)")


def opt(tool, pipeline, texts):
    command = [tool, f"--pass-pipeline={pipeline}", "--split-input-file"]
    command += ["--allow-unregistered-dialect", "--mlir-print-local-scope"]
    output = subprocess.run(
        command, input=SEPARATOR.join(texts), stdout=subprocess.PIPE, text=True, check=True
    )
    return output.stdout.split(SEPARATOR)


def without_foreign_uses(body):
    """Also drops the casts and constants that only those ops used."""
    kept, used = [], set()
    for line in reversed(body):
        is_dead = re.search("unrealized|arith.constant", line) and line.split()[0] not in used
        if "other.use" not in line and not is_dead:
            used.discard(line.split()[0])
            used.update(re.findall(r"(?<=[^\s] )%\w+|(?<=[(\[])%\w+", line))
            kept.append(line)
    return kept[::-1]


def closed(module):
    """The lowered function, with variables and undefined values in place of its arguments."""
    first, *lines = module.strip().splitlines()
    variables = [line for line in lines if "spirv.GlobalVariable" in line]
    signature, *body, _, _, _ = (line for line in lines if line not in variables)
    body = without_foreign_uses(body)
    for number, line in enumerate(body):
        if cast := INPUT_CAST.search(line):
            value, ty = cast.groups()
            made = "spirv.Undef"
            if ty.endswith("Function>"):
                made = "spirv.Variable"
            elif ty.startswith("!spirv.ptr") and "Physical" not in ty:
                place = f"bind(0, {number})" * bool(
                    re.search("(Buffer|Uniform|UniformConstant)>$", ty)
                )
                place += f"{{location = {len(variables) * 1024} : i32}}" * ty.endswith("put>")
                variables.append(f"spirv.GlobalVariable @g{number} {place} : {ty}")
                made = f"spirv.mlir.addressof @g{number}"
            body[number] = f"{value} = {made} : {ty}"
    arguments = re.findall(r"(%arg\d+): ((?:vector<\w+>|[a-z]+\d+))[,)]", signature)
    body = [line.replace("arith.constant", "spirv.Constant") for line in without_foreign_uses(body)]
    used = set(re.findall(r"%arg\d+", "\n".join(body)))
    values = [f"{name} = spirv.Undef : {ty}" for name, ty in arguments if name in used]
    return "\n".join(
        [first, *variables, 'spirv.func @f() "None" {', *values, *body, "spirv.Return", "}", "}\n"]
    )


def shader(name, version, capabilities, extensions, contents):
    """None if no one entry point can have all of its variables."""
    variables = re.findall(r"spirv.GlobalVariable (@\w+).*, (\w+)>\n", contents)
    classes = [space for _, space in variables]
    is_vertex = bool({"Input", "Output"} & set(classes))
    if classes.count("PushConstant") > 1 or (is_vertex and "Workgroup" in classes):
        return None
    listed = [name for name, space in variables if version >= 4 or space.endswith("put")]
    extensions = set(re.findall(r"\w+", extensions))
    extensions |= {name for pattern, name in EXTENSIONS.items() if re.search(pattern, capabilities)}
    triple = f"#spirv.vce<v1.{version}, [{capabilities}], [{', '.join(sorted(extensions))}]>"
    stage = "Vertex" if is_vertex else "GLCompute"
    addressing = "PhysicalStorageBuffer64" if "Physical" in capabilities else "Logical"
    return "\n".join(
        [
            f"spirv.module @{name} {addressing} GLSL450 requires {triple} {{",
            contents,
            f'spirv.EntryPoint "{stage}" {", ".join(["@f", *listed])}',
            'spirv.ExecutionMode @f "LocalSize", 1, 1, 1' * (not is_vertex),
            "}\n",
        ]
    )


def memref_shaders(generators):
    groups = defaultdict(list)
    for number, r in generators:
        case = memref_cases.generate(r, for_vulkan=True)
        groups[case.pipeline].append(case.text.replace("@CASE", f"@case{number}"))
    for pipeline, texts in groups.items():
        whole = [
            closed(text) for text in opt("mlir-opt", pipeline, texts) if " memref." not in text
        ]
        rest = "builtin.module(reconcile-unrealized-casts,convert-scf-to-spirv)"
        for text in opt("stock-mlir-opt", rest, whole):
            first, *contents, _ = text.strip().splitlines()
            name, version, *lists = re.search(
                r"@(\w+).*v1\.(\d), \[(.*?)\], \[(.*?)\]", first
            ).groups()
            # A value of a type that the target lacks may be cast from one width to another.
            if "unrealized" not in text and re.search(memref_cases.CHANGED, text):
                yield shader(name, int(version), *lists, "\n".join(contents) + "\n")


def layout_shaders(generators):
    shaders = []
    for number, r in generators:
        _, *lines, _ = layout_cases.generate(r, for_vulkan=True).text.splitlines()
        shaders.append(shader(f"case{number}", 5, EVERYTHING, "", "\n".join(lines) + "\n"))
    laid_out = opt(
        "mlir-opt", "builtin.module(decorate-spirv-composite-type-layout)", filter(None, shaders)
    )
    return ["\n".join(text.strip().splitlines()[1:-1]) + "\n" for text in laid_out]


def features(text):
    """The validator's flags for the device features that docs/differences.md names."""
    flags = ["--uniform-buffer-standard-layout"] * (" Uniform>" in text)
    return flags + ["--scalar-block-layout"] * bool(re.search(r"vector<3x\w+>, stride", text))


def complaint(text, folder):
    binary = Path(folder, "shader.spv")
    command = ["mlir-translate", "--no-implicit-module", "--serialize-spirv", "-o", binary]
    subprocess.run(command, input=text, text=True, check=True)
    command = ["spirv-val", "--target-env", "vulkan1.3", *features(text), binary]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["memref", "layout"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000)
    cli = parser.parse_args()
    generators = ((n, random.Random(f"{cli.seed}/{n}")) for n in range(cli.count))
    shaders = list(
        filter(None, (memref_shaders if cli.kind == "memref" else layout_shaders)(generators))
    )
    with tempfile.TemporaryDirectory() as folder:
        invalid = [(text, error) for text in shaders if (error := complaint(text, folder))]
    for text, error in invalid[:3]:
        print(text, error)
    for cause in sorted({re.sub(r"\d+", "N", error.splitlines()[0]) for _, error in invalid}):
        print(cause)
    print(f"{len(shaders) - len(invalid)} of {len(shaders)} are valid")
    if invalid or len(shaders) < cli.count / 20:
        sys.exit("some are invalid" if invalid else "too few of the cases were converted in full")


if __name__ == "__main__":
    main()
