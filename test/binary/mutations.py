"""A damaged binary is read, or refused with an error that gives a word offset. Nothing crashes."""

import argparse
import random
import re
import struct
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SEPARATOR = b"<<<<next binary>>>>"


def originals(folder):
    command = ["mlir-translate", "--serialize-spirv", HERE / "every-op.mlir"]
    yield subprocess.check_output(command)
    names = ["constants.comp", "addresses.vert", "loop-break.comp", "switch.comp"]
    for name in [*names, "specialized-shared.comp", "specialized-values.comp"]:
        compiled = folder / "shader.spv"
        command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.3", "-o", compiled]
        subprocess.run([*command, HERE / "Inputs/glsl" / name], check=True)
        yield compiled.read_bytes()
        yield subprocess.check_output(["spirv-opt", "-O", compiled, "-o", "-"])


def damaged(binary, rng):
    words = list(struct.unpack(f"<{len(binary) // 4}I", binary))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(1, len(words))
        opcode = words[at] & 0xFFFF0000 | rng.randrange(400)
        choices = [
            rng.randrange(words[3] + 1),
            rng.choice(words),
            words[at] ^ 1 << rng.randrange(32),
        ]
        words[at] = rng.choice([*choices, choices[0], opcode, 0xFFFFFFFF]) & 0xFFFFFFFF
    whole = struct.pack(f"<{len(words)}I", *words)
    return whole[: rng.randrange(len(whole))] if rng.random() < 0.05 else whole


def is_handled(binaries):
    split = f"--split-input-file={SEPARATOR.decode()}"
    command = ["mlir-translate", "--deserialize-spirv", split, "-o", "/dev/null"]
    done = subprocess.run(command, input=SEPARATOR.join(binaries), capture_output=True, check=False)
    lines = done.stderr.decode(errors="replace").splitlines()
    odd = [line for line in lines if "error" in line and not re.search(r"at word \d+: ", line)]
    if len(binaries) == 1:
        print(*odd, *lines[:12] * (done.returncode not in [0, 1]), sep="\n")
    return done.returncode in [0, 1] and not odd


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="of each binary")
    cli = parser.parse_args()
    rng = random.Random(cli.seed)
    with tempfile.TemporaryDirectory() as folder:
        for binary in originals(Path(folder)):
            batch = [damaged(binary, rng) for _ in range(cli.count)]
            if not is_handled(batch):
                while len(batch) > 1:
                    first, second = batch[: len(batch) // 2], batch[len(batch) // 2 :]
                    batch = second if is_handled(first) else first
                is_handled(batch)
                Path("mishandled.spv").write_bytes(batch[0])
                raise SystemExit(f"see {Path.cwd()}/mishandled.spv")


if __name__ == "__main__":
    main()
