"""Runs the translator and the tools around it, which come from PATH."""

import re
import subprocess

EVERY_EXTENSION = "--spirv-ext=+all"
# Built-in variables are imports by convention.
IMPORT = rb'LinkageAttributes "(?!__spirv_BuiltIn)(.*)" Import'


class Failure(Exception):
    pass


def pipe(data: bytes, *command: str) -> bytes:
    done = subprocess.run(command, input=data, capture_output=True)
    if done.returncode:
        raise Failure(f"{' '.join(command)} returned {done.returncode}\n{done.stderr.decode()}")
    return done.stdout


def translate(data: bytes, *options: str) -> bytes:
    return pipe(data, "spirvane", "llvm-spirv", *options, "-", "-o", "-")


def forward(ir: bytes, *options: str) -> bytes:
    """A valid binary that leaves nothing for a linker to find."""
    binary = translate(ir, *options)
    pipe(binary, "spirv-val", "-")
    if imports := re.findall(IMPORT, translate(binary, "-to-text")):
        raise Failure(f"it imports {b', '.join(imports[:5]).decode()}")
    return binary


def refusal(ir: bytes, *options: str) -> str:
    try:
        translate(ir, *options)
    except Failure as failure:
        return str(failure).partition("error: ")[2]
    raise Failure("it is not refused")
