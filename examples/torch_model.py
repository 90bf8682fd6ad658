"""Runs a PyTorch model on Vulkan. It needs `pip install torch torch-mlir timm`."""

import spirvane
import timm
import torch
from torch_mlir import fx

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
image = torch.rand(1, 3, 224, 224)

module = fx.export_and_import(model, image, output_type="linalg-on-tensors")
program = spirvane.load(module)
logits = torch.from_numpy(program.main(image.numpy()))

with torch.no_grad():
    error = (logits - model(image)).abs().max()
print(f"class {logits.argmax()} on {program.device.name}, within {error:.1e} of PyTorch's logits")
