"""Fails unless the assembly on standard input has so many access chains, each NonUniform."""

import re
import sys

assembly = sys.stdin.read()
marked = set(re.findall(r"OpDecorate (%\d+) NonUniform", assembly))
indices = re.findall(r"OpAccessChain %\d+ %\d+ (%\d+)", assembly)
assert len(indices) == int(sys.argv[1]), indices
assert marked.issuperset(indices), f"not NonUniform: {set(indices) - marked}"
