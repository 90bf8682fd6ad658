"""Runs each NAME.ll in a folder, and checks it against NAME.json as support/kernels.py does."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from kernels import encode, mismatches, run


def job(source, case, binary):
    subprocess.run(["llc", source, "-spirv-ext=all", "-filetype=obj", "-o", binary], check=True)
    validate = ["spirv-val", "--target-env", "vulkan1.3", "--scalar-block-layout", binary]
    subprocess.run(validate, check=True)
    arguments = enumerate(case["arguments"])
    buffers = [f"{it['kind']}:{binding}:{encode(it, 'data').hex()}" for binding, it in arguments]
    return " ".join(map(str, [binary, "main", *case["groups"], *buffers]))


def main(folder, work):
    cases = {it: json.loads(it.with_suffix(".json").read_text()) for it in folder.glob("*.ll")}
    answers = run(
        [job(source, case, work / f"{source.stem}.spv") for source, case in cases.items()]
    )
    faults = []
    for (source, case), answer in zip(cases.items(), answers, strict=True):
        entry = {"bindings": [{"argument": at} for at in range(len(answer))], "push_constants": {}}
        faults += [f"{source.name}: {fault}" for fault in mismatches(case, entry, answer)]
    print(*faults, f"{len(cases)} shaders ran", sep="\n")
    return bool(faults or not cases)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1]), Path(scratch)))
