"""Runs functions of LLVM IR as shaders and under lli, on the same records, and compares the bytes.

A generator module has `case(dice, name)`, which gives a `Case`. Its text defines the function
`void @name(ptr addrspace(11) %record)`. Each invocation has a record of its own.
"""

import argparse
import importlib
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from kernels import run

INVOCATIONS = 16
BATCH = 100
# Each case takes the next of these, with the environment that validates it.
TARGETS = [("spirv1.6", "vulkan1.3"), ("spirv1.3", "vulkan1.1")]
FORMS = ["verify", "mem2reg", "default<O2>"]
HOST = """declare i64 @write(i32, ptr, i64)
define internal void @each(ptr %function, ptr addrspace(11) %records, i64 %stride) {
  %size = mul i64 %stride, INVOCATIONS
  br label %again
again:
  %at = phi i64 [0, %0], [%next, %again]
  %record = getelementptr i8, ptr addrspace(11) %records, i64 %at
  call void %function(ptr addrspace(11) %record)
  %next = add i64 %at, %stride
  %more = icmp ult i64 %next, %size
  br i1 %more, label %again, label %done
done:
  %bytes = addrspacecast ptr addrspace(11) %records to ptr
  call i64 @write(i32 1, ptr %bytes, i64 %size)
  ret void
}""".replace("INVOCATIONS", str(INVOCATIONS))


@dataclass
class Case:
    text: str
    record_type: str
    records: list[bytes]
    # Where the host has each byte of a record that is no padding, and the record's size there.
    places: dict[int, int] | None = None
    host_size: int = 0

    def __post_init__(self):
        if self.places is None:
            self.host_size = len(self.records[0])
            self.places = {at: at for at in range(self.host_size)}

    def for_host(self, content):
        size = len(self.records[0])
        moved = bytearray(self.host_size * INVOCATIONS)
        for record in range(INVOCATIONS):
            for at, place in self.places.items():
                moved[record * self.host_size + place] = content[record * size + at]
        return bytes(moved)

    def without_padding(self, content):
        filled = set(self.places.values())
        return bytes(byte * (at % self.host_size in filled) for at, byte in enumerate(content))


class Lines(list):
    """A function's lines. Calling it adds an instruction, and returns the name of its result."""

    def __call__(self, instruction):
        self.append(f"%v{len(self)} = {instruction}")
        return f"%v{len(self) - 1}"


def shader(name, case, lanes):
    buffer = f'target("spirv.VulkanBuffer", [0 x {case.record_type}], 12, 1)'
    return f"""{case.text}
@b = private constant [2 x i8] c"b\\00"
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="{lanes},1,1" {{
  %id = call i32 @llvm.spv.thread.id(i32 0)
  %buffer = call {buffer} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @b)
  %record = call ptr addrspace(11) @llvm.spv.resource.getpointer({buffer} %buffer, i32 %id)
  call void @{name}(ptr addrspace(11) %record)
  ret void
}}"""


def build(seed, case, cli):
    (triple, environment), form = TARGETS[seed % len(TARGETS)], FORMS[seed % len(FORMS)]
    source, binary = cli.keep / f"{seed}.ll", cli.keep / f"{seed}.spv"
    optimise = ["opt", "-mtriple=spirv-vulkan-compute", f"-passes={form}", "-S", "-o", source]
    subprocess.run(optimise, input=shader(f"case{seed}", case, cli.lanes), text=True, check=True)
    translate = ["llc", f"-mtriple={triple}-vulkan-compute", source, "-filetype=obj", "-o", binary]
    subprocess.run(translate, check=True)
    validate = ["spirv-val", "--target-env", environment, "--scalar-block-layout", binary]
    subprocess.run(validate, check=True)
    content = case.for_host(b"".join(case.records))
    return f"{binary} main {INVOCATIONS // cli.lanes} 1 1 storage:0:{content.hex()}"


def under_lli(cases):
    text, calls = [HOST], []
    for seed, case in cases.items():
        content = b"".join(case.records)
        escaped = "".join(f"\\{byte:02x}" for byte in content)
        data = f'@data{seed} = addrspace(11) global [{len(content)} x i8] c"{escaped}", align 32'
        text += [case.text, data]
        arguments = f"ptr @case{seed}, ptr addrspace(11) @data{seed}, i64 {len(case.records[0])}"
        calls.append(f"call void @each({arguments})")
    text += ["define i32 @main() {", *calls, "ret i32 0", "}"]
    output = subprocess.check_output(["lli", "-O0"], input="\n".join(text).encode())
    for case in cases.values():
        size = sum(map(len, case.records))
        yield output[:size]
        output = output[size:]


def mismatches(generator, seeds, cli):
    cases = {seed: generator.case(random.Random(seed), f"case{seed}") for seed in seeds}
    results = run([build(seed, case, cli) for seed, case in cases.items()])
    for (seed, case), (found,), wanted in zip(
        cases.items(), results, under_lli(cases), strict=True
    ):
        found, wanted = case.without_padding(found), case.for_host(wanted)
        if found != wanted:
            at = next(at for at in range(len(found)) if found[at] != wanted[at])
            record, byte = divmod(at, case.host_size)
            yield f"seed {seed}: record {record}, byte {byte}: {found[at]} for {wanted[at]}"


def main(scratch):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--keep", type=Path, default=scratch, help="a folder for the shaders")
    # In Mesa 22, a lane that leaves a loop before the others can lose a value that it made there.
    parser.add_argument("--lanes", type=int, choices=[1, INVOCATIONS], default=1, help="in a group")
    cli = parser.parse_args()
    generator, seeds = importlib.import_module(cli.generator), range(cli.seed, cli.seed + cli.count)
    failures = 0
    for start in range(0, cli.count, BATCH):
        for line in mismatches(generator, seeds[start : start + BATCH], cli):
            failures += 1
            print(line, flush=True)
    print(f"{cli.count - failures} of {cli.count} agree")
    return failures > 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
