"""Shows that the reflection names all that a device must enable, and nothing else.

Each kernel passes the validation layer with what its reflection names, and fails without any one
of those extensions and features. Most kernels are in the spirv dialect, so that what they need does
not depend on how the compiler selects instructions.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import kernels
from vulkan_jobs import attempt

DOT = "spirv.SDot %x, %x, <PackedVectorFormat4x8Bit> : i32 -> i32"
SUM = "spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %x : {0} -> {0}"
ROTATE = "spirv.GroupNonUniformRotateKHR <Subgroup> %x, %one{} : i32, i32{} -> i32"
ATOMIC = "memref.atomic_rmw {1} %x, %m[] : ({0}, memref<{0}>) -> {0}"
PRINT = 'spirv.IMul %x, %x : i32\ngpu.printf "%d", %y : i32'
TILE = "!spirv.coopmatrix<8x8xf32, Subgroup, MatrixAcc>"
MATRIX = f"spirv.CompositeExtract %all[0 : i32] : {TILE}"
FAR = "i32, #spirv.storage_class<PhysicalStorageBuffer>"

# The target, the element, the op that gives %y from %x, and the features that it must name.
CASES = [
    ("1.0+float16+storage16", "f16", "spirv.FMul %x, %x : f16", "shaderFloat16"),
    ("1.1+float16+storage16", "f16", "spirv.FMul %x, %x : f16", "storageBuffer16BitAccess"),
    ("1.1+int8+storage8", "i8", "spirv.IMul %x, %x : i8", "shaderInt8 storageBuffer8BitAccess"),
    ("1.2+int8+storage8", "i8", "spirv.IMul %x, %x : i8", "shaderInt8 storageBuffer8BitAccess"),
    ("1.1+float64", "f64", "spirv.FMul %x, %x : f64", "shaderFloat64"),
    ("1.1+int64+subgroups", "i64", SUM.format("i64"), "shaderInt64 shaderSubgroupExtendedTypes"),
    ("1.1+int64-atomics", "i64", ATOMIC.format("i64", "addi"), "shaderBufferInt64Atomics"),
    ("1.1+float32-atomics", "f32", ATOMIC.format("f32", "addf"), "shaderBufferFloat32AtomicAdd"),
    ("1.1+dot-product", "i32", DOT, "shaderIntegerDotProduct"),
    ("1.3+dot-product", "i32", DOT, "shaderIntegerDotProduct"),
    ("1.1+subgroup-rotate", "i32", ROTATE.format("", ""), "shaderSubgroupRotate"),
    (
        "1.1+subgroup-rotate",
        "i32",
        ROTATE.format(", cluster_size(%four)", ", i32"),
        "shaderSubgroupRotateClustered",
    ),
    ("1.1+printf", "i32", PRINT, ""),
    ("1.0+addresses", FAR, "spirv.IMul %x, %x : i32", "bufferDeviceAddress"),
    ("1.2+addresses", FAR, "spirv.IMul %x, %x : i32", "bufferDeviceAddress"),
    ("1.1+cooperative-matrix", "f32", MATRIX, "vulkanMemoryModel computeFullSubgroups"),
    ("1.3+cooperative-matrix", "f32", MATRIX, "vulkanMemoryModel cooperativeMatrix"),
    ("1.0", "i32", "spirv.IMul %x, %x : i32", "subgroupSizeControl"),
]

# Vulkan requires these too, but the layer does not notice when they are missing.
UNCHECKED = [
    ("1.1+int64-atomics", "feature:shaderInt64:"),
    ("1.1+printf", "extension:VK_KHR_shader_non_semantic_info:"),
]


def source(element, op, features):
    size = ", subgroup_size = 8" * ("subgroupSizeControl" in features)
    tile = f"%all = spirv.CompositeConstruct %x : (f32) -> {TILE}" * (op == MATRIX)
    return f"""gpu.module @kernels {{
      gpu.func @main(%m: memref<{element}>) kernel attributes
          {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]{size}>}} {{
        %one = spirv.Constant 1 : i32
        %four = spirv.Constant 4 : i32
        %x = memref.load %m[] : memref<{element}>
        {tile}
        %y = {op}
        memref.store %y, %m[] : memref<{element}>
        gpu.return
      }}
    }}"""


def trials(work):
    """Yields a description, a job, and whether that job must pass."""
    for number, (target, element, op, features) in enumerate(CASES):
        text, binary = Path(work, "kernel.mlir"), Path(work, f"{number}.spv")
        text.write_text(source(element, op, features))
        reflection = kernels.build(text, binary, "--target", f"vulkan{target}")
        assert set(features.split()) <= set(reflection["device_features"]), (target, reflection)
        job = kernels.job(binary, reflection["entry_points"][0], [1, 1, 1], [bytes(8)], [])
        yield target, job, True
        assert all(word in job.split() for name, word in UNCHECKED if name == target), job
        for word in job.split():
            if word.startswith(("extension:", "feature:")) and (target, word) not in UNCHECKED:
                yield f"{target} without {word}", job.replace(f" {word}", ""), False


with tempfile.TemporaryDirectory() as scratch:
    listed = list(trials(scratch))
    answers = attempt([job for _, job, _ in listed], validate=True)
faults = [
    f"{what}: {answer if must_pass else 'it passes'}"
    for (what, _, must_pass), answer in zip(listed, answers, strict=True)
    if isinstance(answer, str) == must_pass or "ended with status" in str(answer)
]
# Only the layer can notice a missing feature, but for the one that the runner itself needs.
caught = [a for (what, _, _), a in zip(listed, answers, strict=True) if "without feature" in what]
caught = [answer for answer in caught if "lacks bufferDeviceAddress" not in str(answer)]
faults += [f"the layer did not object: {answer}" for answer in caught if "VUID-" not in str(answer)]
print(*faults, f"{len(listed) - len(faults)} of {len(listed)} trials are right", sep="\n")
sys.exit(bool(faults))
