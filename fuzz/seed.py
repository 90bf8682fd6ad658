"""Fills a target's corpus from the project's tests, and writes it a dictionary of their words."""

import hashlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LONGEST = 16384
SERIALIZE = ["spirvane", "translate", "--no-implicit-module", "--serialize-spirv"]
SPARE_TYPES = """i1 i8 si32 i64 f16 bf16 f64 vector<2xi1> vector<3xf32> vector<4xi32> vector<8xi8>
    !matrix<2xvector<3xf32>> !array<2xf32> !rtarray<i32> !struct<()> !struct<(i32,i32)>
    !struct<(f32,!rtarray<f32>)> !coopmatrix<8x8xf16,Subgroup,MatrixA> !arm.tensor<*xi8>
    !coopmatrix<8x8xi32,Subgroup,MatrixAcc> !arm.tensor<?xi8> !ptr<!rtarray<f32>,StorageBuffer>
    !ptr<i1,Function> !ptr<!struct<(f32)>,Generic>
    !image<f32,Buffer,NoDepth,Arrayed,MultiSampled,NoSampler,R32f>
    !sampled_image<!image<i32,Dim3D,NoDepth,NonArrayed,SingleSampled,NeedSampler,Unknown>>"""


def files(*suffixes: str) -> list[Path]:
    found = [*(ROOT / "test").rglob("*"), *(ROOT / "examples").iterdir()]
    return sorted(path for path in found if path.suffix in suffixes)


def matches(pattern: str) -> Iterator[bytes]:
    for path in files(".mlir"):
        yield from re.findall(pattern.encode(), path.read_bytes())


def type_text() -> Iterator[bytes]:
    return matches(r"(?:!spirv\.|vector<).{1,400}")


def target_text() -> Iterator[bytes]:
    """Names, profiles, and each triple before a few of the ops that some test uses."""
    yield from matches(r"vulkan1\.\d[\w+-]*")
    yield from (path.read_bytes() for path in files(".json") if path.parent.name == "profiles")
    ops = sorted(set(matches(r"spirv\.[A-Z].{1,200}")))
    triples = {b" ".join(triple.split()) for triple in matches(r"#spirv\.vce<[^>]*>")}
    for number, triple in enumerate(sorted(triples)):
        for start in range(number, len(ops), 100):
            yield b"\n".join([b"#spirv.target_env<" + triple + b">", *ops[start::300]])


def old_spelling() -> Iterator[bytes]:
    for text in matches(r"(?:.*\n){0,6}.*AccessChain.*\n"):
        yield re.sub(rb"(AccessChain.*) -> .*", rb"\1", text)
    yield (ROOT / "test/host/old-spelling.mlir").read_bytes()


def single_ops() -> Iterator[bytes]:
    """Each function of the test of every op, with spare parameters for a mutation to pick."""
    text = (ROOT / "test/binary/every-op.mlir").read_text()
    header = re.findall(r"^spirv\.module.*", text, re.M)[0]
    types = SPARE_TYPES.replace("!", "!spirv.").split()
    spare = ", ".join(f"%spare{number}: {ty}" for number, ty in enumerate(types))
    pattern = r"^(  spirv\.func @\w+\()(%.*?^  })"
    for start, rest in re.findall(pattern, text, re.M | re.S):
        module = f"{header}\n{start}{spare}, {rest}\n}}"
        yield subprocess.run(SERIALIZE, input=module.encode(), capture_output=True).stdout


def binary() -> Iterator[bytes]:
    yield from single_ops()
    tools = [
        (["glslangValidator", "-V"], files(".comp", ".frag", ".vert")),
        (["glslangValidator", "-V", "-g", "-Os"], files(".comp", ".frag", ".vert")),
        (["spirv-as"], files(".spvasm")),
        (SERIALIZE, files(".mlir")),
        (["spirvane", "compile"], files(".mlir")),
    ]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "seed.spv")
        for command, inputs in tools:
            for path in inputs:
                # Many tests are of input that the tool refuses.
                run = subprocess.run([*command, path, "-o", output], capture_output=True)
                if run.returncode == 0:
                    yield output.read_bytes()


def translated(*options: str) -> Iterator[bytes]:
    clang = ["clang", "-target", "spir64", "-cl-std=CL2.0", "-O2", "-emit-llvm", "-c", "-o", "-"]
    programs = [subprocess.run([*clang, path], capture_output=True).stdout for path in files(".cl")]
    for module in [*programs, *(path.read_bytes() for path in files(".ll"))]:
        command = ["spirvane", "llvm-spirv", *options]
        yield subprocess.run(command, input=module, capture_output=True).stdout


def spirv_text() -> Iterator[bytes]:
    """The start of each, as the rest is more of the same."""
    return (b"\n".join(text.split(b"\n")[:120]) for text in translated("-spirv-text"))


def llvm_reverse() -> Iterator[bytes]:
    return translated()


def passes() -> Iterator[bytes]:
    """Any bytes are a module, but libFuzzer is slow to try long ones by itself."""
    return (hashlib.shake_128(bytes([seed])).digest(50 + seed) for seed in range(256))


def main(target: str, corpus: Path, dictionary: Path) -> None:
    sources = [type_text, target_text, old_spelling, binary, passes, spirv_text, llvm_reverse]
    source = {source.__name__: source for source in sources}[target]
    seeds = {seed for seed in source() if 0 < len(seed) <= LONGEST}
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    words = {word.decode() for seed in seeds for word in re.findall(rb"[!#\w.]{2,60}", seed)}
    dictionary.write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
