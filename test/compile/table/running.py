"""Compiles and runs a module of kernels, and says which rows fail and how.

Starting a process costs more than a kernel does, so a module is split only to find a culprit.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "support"))

import kernels
from packing import WORKGROUP, Kernel
from row import value_of

EXTENSIONS = {
    "StorageBuffer8BitAccess": "SPV_KHR_8bit_storage",
    "StorageBuffer16BitAccess": "SPV_KHR_16bit_storage",
    "SignedZeroInfNanPreserve": "SPV_KHR_float_controls",
    "RoundingModeRTE": "SPV_KHR_float_controls",
    "DotProduct": "SPV_KHR_integer_dot_product",
    "AtomicFloat32AddEXT": "SPV_EXT_shader_atomic_float_add",
}


@dataclass(frozen=True)
class Target:
    name: str
    version: str
    capabilities: tuple = ()

    @property
    def triple(self):
        extensions = sorted({EXTENSIONS[c] for c in self.capabilities if c in EXTENSIONS})
        extensions += ["SPV_KHR_storage_buffer_storage_class"] * (self.version < "1.3")
        capabilities = ", ".join(["Shader", *self.capabilities])
        return f"v{self.version}, [{capabilities}], [{', '.join(extensions)}]"

    def module(self, functions):
        target = f"#spirv.target_env<#spirv.vce<{self.triple}>, #spirv.resource_limits<>>"
        head = f"module attributes {{spirv.target_env = {target}}} {{ gpu.module @m {{"
        return "\n".join([head, *map(str, functions), "}}\n"])


RICH = ("Int8", "Int16", "Int64", "Float16", "Float64", "Int64Atomics", "AtomicFloat32AddEXT")
RICH += ("StorageBuffer8BitAccess", "StorageBuffer16BitAccess")
RICH += ("SignedZeroInfNanPreserve", "RoundingModeRTE")
TARGETS = [
    Target("bare", "1.3"),
    Target("rich", "1.6", RICH),
    Target("float64", "1.5", ("Float64",)),
]


def pack(groups):
    return [Kernel(f"k{number}", trials) for number, trials in enumerate(groups) if trials]


def on_vulkan(target, packed, work):
    """Returns the bytes of each kernel's buffers after its run. Raises ValueError with any
    complaint.
    """
    source, binary = Path(work, "module.mlir"), Path(work, "module.spv")
    source.write_text(target.module(packed))
    entries = {e["name"]: e for e in kernels.build(source, binary)["entry_points"]}
    contents = [kernel.contents() for kernel in packed]
    jobs = [
        kernels.job(binary, entries[k.name], [k.invocations // WORKGROUP, 1, 1], buffers, [])
        for k, buffers in zip(packed, contents, strict=True)
    ]
    try:
        answers = kernels.run(jobs)
    except subprocess.CalledProcessError as error:
        raise ValueError(error.cmd) from error
    for kernel, buffers, answer in zip(packed, contents, answers, strict=True):
        for binding, content in zip(entries[kernel.name]["bindings"], answer, strict=True):
            buffers[binding["argument"]] = content
    return contents


def blamed(complaint, packed, work):
    """Returns the trials at whose lines a complaint has errors, each with its first error."""
    lines = Path(work, "module.mlir").read_text().splitlines()
    trials = {f"{k.name}.{n}": trial for k in packed for n, trial in enumerate(k.trials)}
    errors = {}
    for line, message in re.findall(r"module\.mlir:(\d+):\d+: error: (.*)", complaint):
        if trial := trials.get(lines[int(line) - 1].rpartition("// ")[2]):
            errors.setdefault(trial, message)
    return errors


def failures(target, groups, work, execute=on_vulkan):
    """Runs each group of trials as a kernel. Yields each trial that fails, with the reason."""
    if not (packed := pack(groups)):
        return
    try:
        contents = execute(target, packed, work)
    except ValueError as error:
        complaint = str(error)
    else:
        for kernel, buffers in zip(packed, contents, strict=True):
            for trial, wrong in kernel.mismatches(buffers):
                yield trial, describe(trial.row, wrong)
        return
    groups = [kernel.trials for kernel in packed]
    if errors := blamed(complaint, packed, work):
        yield from errors.items()
        parts = [[[trial for trial in group if trial not in errors] for group in groups]]
    elif len(groups) > 1:
        parts = halves(groups)
    elif len(groups[0]) > 1:
        parts = [[half] for half in halves(groups[0])]
    else:
        yield groups[0][0], " ".join(complaint.strip().splitlines()[:2])[:300]
        return
    for part in parts:
        yield from failures(target, part, work, execute)


def halves(items):
    return items[: len(items) // 2], items[len(items) // 2 :]


def describe(row, wrong, shown=3):
    def listed(types, patterns):
        return ", ".join(
            f"{value_of(t, bits)}" + (f" (0x{bits:x})" if isinstance(bits, int) else "")
            for t, bits in zip(types, patterns, strict=True)
        )

    def plainly(wanted):
        is_ordinary = isinstance(wanted, Fraction) and abs(wanted) < 1e308
        return f"{float(wanted) if is_ordinary else wanted!r}"[:200]

    lines = [f"{len(wrong)} of {len(row.cases)} cases are wrong"]
    for number, got in wrong[:: -(-len(wrong) // shown)]:
        bits, wanted = row.cases[number]
        lines.append(
            f"    {listed(row.operands, bits)}: got {listed(row.results, got)}, "
            f"wanted {', '.join(map(plainly, wanted))}"
        )
    return "\n".join(lines)
