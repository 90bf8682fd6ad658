"""Compiles each shader in `hlsl` with clang and `llc`, validates it, and checks its values."""

import argparse
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import hlsl_models

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from kernels import run

SHADERS = Path(__file__).with_name("hlsl")
# Clang's options, and the versions of SPIR-V and Vulkan.
FORMS = {
    "O0": ("-O0", "1.6", "1.3"),
    "O2": ("-O2", "1.6", "1.3"),
    "old": ("-O3", "1.3", "1.1"),
    "raw": ("-disable-llvm-passes", "1.5", "1.2"),
}


def build(source, form, binary):
    level, version, vulkan = FORMS[form]
    clang = ["clang", "-cc1", "-triple", "spirv1.6-unknown-vulkan1.3-compute", "-x", "hlsl"]
    clang += ["-include", SHADERS / "hlsl.h", "-emit-llvm", level, source, "-o", "-"]
    clang.append("-disable-llvm-verifier")
    triple = f"-mtriple=spirv{version}-unknown-vulkan{vulkan}-compute"
    llc = ["llc", triple, "-filetype=obj", "-o", binary]
    subprocess.run(llc, input=subprocess.check_output(clang), check=True)
    validate = ["spirv-val", "--target-env", f"vulkan{vulkan}", "--scalar-block-layout", binary]
    subprocess.run(validate, check=True)


def dispatch(binary, groups, *arguments):
    words = [f"{kind}:{binding}:{content.hex()}" for kind, binding, content in arguments]
    return run([f"{binary} main {groups[0]} {groups[1]} 1 {' '.join(words)}"])[0]


def main(scratch):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, default=scratch, help="a folder for the binaries")
    parser.add_argument("--built", action="store_true", help="run those that are there already")
    cli, failures = parser.parse_args(), 0
    cases = [(source, form) for source in sorted(SHADERS.glob("*.hlsl")) for form in FORMS]
    # Clang's loop that copies an array of resources is not valid IR until its calls are inlined.
    cases.remove((SHADERS / "pools.hlsl", "raw"))
    for source, form in cases:
        binary = cli.keep / f"{source.stem}.{form}.spv"
        try:
            if not cli.built:
                build(source, form, binary)
            getattr(hlsl_models, source.stem)(random.Random(1), partial(dispatch, binary))
        except (AssertionError, subprocess.CalledProcessError) as error:
            failures += 1
            print(f"{binary.name}: {error}", flush=True)
    print(f"{len(cases) - failures} of {len(cases)} are right")
    return failures > 0 or not cases


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
