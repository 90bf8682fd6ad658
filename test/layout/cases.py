"""Each module in Inputs/cases validates once laid out, with the numbers that its header gives."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

LAY_OUT = ["mlir-opt", "--pass-pipeline=builtin.module(spirvane-decorate-layout)"]


def output_of(*command, data):
    return subprocess.run(command, input=data, check=True, stdout=subprocess.PIPE).stdout


for path in sorted(Path(__file__).parent.glob("Inputs/cases/*.mlir")):
    print(path.name, flush=True)
    laid_out = output_of(*LAY_OUT, data=path.read_bytes())
    assert output_of(*LAY_OUT, data=laid_out) == laid_out
    binary = output_of("mlir-translate", "--serialize-spirv", data=laid_out)
    output_of("spirv-val", "--target-env", "vulkan1.1", "-", data=binary)
    if expected := re.search(r"glslang \w+: (.*)", path.read_text()):
        assembly = output_of("spirv-dis", "-", data=binary).decode()
        offsets = defaultdict(list)
        for struct, offset in re.findall(r"OpMemberDecorate (\S+) \d+ Offset (\d+)", assembly):
            offsets[struct].append(offset)
        lists = {",".join(each) for each in offsets.values()}
        assert lists == set(re.findall(r"\[(.*?)\]", expected[1])), lists
        strides = r"(?:Array|Matrix)Stride \d+"
        assert set(re.findall(strides, assembly)) == set(re.findall(strides, expected[1]))
