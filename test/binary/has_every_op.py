"""Fails unless the generic MLIR on standard input has every op of the installed SPIRVOps.td."""

import json
import re
import subprocess
import sys

finder = f"{sys.argv[1]}/.cargo/llvm/bin/llvm-config"
include = subprocess.check_output([finder, "--includedir"], text=True).strip()
definitions = f"{include}/mlir/Dialect/SPIRV/IR/SPIRVOps.td"
records = json.loads(
    subprocess.check_output(["llvm-tblgen", "--dump-json", "-I", include, definitions])
)
wanted = {records[name]["opName"] for name in records["!instanceof"]["SPIRV_Op"]}
found = set(re.findall(r'"spirv\.([\w.]+)"\(', sys.stdin.read()))
assert wanted and found == wanted, f"missing: {sorted(wanted - found)}"
print(len(found), "ops")
