"""Runs two real models with their public weights, and compares with PyTorch. It is not in CI.

    real_models.py [FOLDER]

With a folder, it also saves each module and its input there, for bench/programs.py.
"""

import sys
from pathlib import Path

import numpy as np
import spirvane
import timm
import torch
import transformers
from torch_mlir import fx

TOLERANCE = 1e-3


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, tokens):
        return self.model(tokens, use_cache=False).logits


def resnet18():
    torch.manual_seed(0)
    return timm.create_model("resnet18.a1_in1k", pretrained=True), torch.rand(1, 3, 224, 224)


def distilgpt2():
    name, text = "distilbert/distilgpt2", "A compiler turns a program into instructions for a"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager")
    tokens = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids
    return Logits(model), tokens


errors = []
for make in [resnet18, distilgpt2]:
    model, given = make()
    with torch.no_grad():
        wanted = model.eval()(given).numpy()
    module = fx.export_and_import(model, given, output_type="linalg-on-tensors")
    errors.append(np.abs(spirvane.load(module).main(given.numpy()) - wanted).max())
    print(f"{make.__name__}: {wanted.size} logits, each within {errors[-1]:.1e} of PyTorch's")
    for folder in map(Path, sys.argv[1:]):
        with open(folder / f"{make.__name__}.mlirbc", "wb") as file:
            module.operation.write_bytecode(file)
        np.savez(folder / f"{make.__name__}.npz", in0=given.numpy(), out0=wanted)
sys.exit(not all(error <= TOLERANCE for error in errors))
