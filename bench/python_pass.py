"""Prints a pass's seconds in MLIR's bindings: python_pass.py spirvane|stock PASS FILE."""

import sys
import time
from pathlib import Path

import spirvane
from mlir import ir, passmanager

side, name, source = sys.argv[1:]
with ir.Context() as context:
    context.enable_multithreading(False)
    module = ir.Module.parse(Path(source).read_text())
    parse = spirvane.parse_pipeline if side == "spirvane" else passmanager.PassManager.parse
    passes = parse(f"builtin.module({name})")
    passes.enable_verifier(False)
    start = time.perf_counter()
    passes.run(module.operation)
    print(time.perf_counter() - start, file=sys.stderr)
