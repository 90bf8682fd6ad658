"""Builds a kernel with MLIR's Python bindings, compiles it, and runs it on NumPy arrays by Vulkan.

It needs `pip install numpy vulkan`, and either conda-forge's mlir-python-bindings or
iree-base-compiler. Its argument is the bindings' package: `mlir` or `iree.compiler`.
"""

import importlib
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import spirvane
import vulkan as vk

COUNT, WORKGROUP = 256, 64
COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT


def build_kernel(ir: Any) -> Any:
    """y[i] = x[i] * x[i], where x holds bytes, which the target reads out of 32-bit words."""

    def op(name: str, *operands: object, result: object = None) -> Any:
        made = ir.Operation.create(name, [result] if result else [], list(operands))
        return made.result if result else None

    module = ir.Module.parse(f"""gpu.module @kernels {{
      gpu.func @square(%x: memref<{COUNT}xi8>, %y: memref<{COUNT}xi32>) kernel attributes {{
          spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [{WORKGROUP}, 1, 1]>
      }} {{
        %i = gpu.global_id x
        gpu.return
      }}
    }}""")
    kernel = module.body.operations[0].regions[0].blocks[0].operations[0]
    body = kernel.regions[0].blocks[0]
    (x, y), byte, word = body.arguments, ir.Type.parse("i8"), ir.Type.parse("i32")
    i = body.operations[0].result
    with ir.InsertionPoint.at_block_terminator(body):
        wide = op("arith.extsi", op("memref.load", x, i, result=byte), result=word)
        op("memref.store", op("arith.muli", wide, wide, result=word), y, i)
    return module


def upload(gpu: Any, device: Any, array: Any) -> tuple[Any, Any]:
    """A storage buffer that holds a copy of `array`, and an array that views it."""
    info = vk.VkBufferCreateInfo(size=array.nbytes, usage=vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
    buffer = vk.vkCreateBuffer(device, info, None)
    needs = vk.vkGetBufferMemoryRequirements(device, buffer)
    shared = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
    offered = vk.vkGetPhysicalDeviceMemoryProperties(gpu)
    kind = next(
        n
        for n in range(offered.memoryTypeCount)
        if needs.memoryTypeBits >> n & 1 and offered.memoryTypes[n].propertyFlags & shared == shared
    )
    info = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=kind)
    memory = vk.vkAllocateMemory(device, info, None)
    vk.vkBindBufferMemory(device, buffer, memory, 0)
    view = np.frombuffer(vk.vkMapMemory(device, memory, 0, array.nbytes, 0), array.dtype)
    view[:] = array
    return buffer, view


def bind(device: Any, buffers: dict[int, Any]) -> tuple[Any, Any]:
    """The layout and the descriptor set for buffers at these bindings."""
    storage = {"descriptorType": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, "descriptorCount": 1}
    slots = [
        vk.VkDescriptorSetLayoutBinding(binding=n, stageFlags=COMPUTE, **storage) for n in buffers
    ]
    info = vk.VkDescriptorSetLayoutCreateInfo(pBindings=slots)
    layout = vk.vkCreateDescriptorSetLayout(device, info, None)
    sizes = [vk.VkDescriptorPoolSize(storage["descriptorType"], len(buffers))]
    pool = vk.vkCreateDescriptorPool(
        device, vk.VkDescriptorPoolCreateInfo(maxSets=1, pPoolSizes=sizes), None
    )
    info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[layout])
    descriptors = vk.vkAllocateDescriptorSets(device, info)[0]
    for n, buffer in buffers.items():
        whole = [vk.VkDescriptorBufferInfo(buffer, 0, 2**64 - 1)]
        write = vk.VkWriteDescriptorSet(
            dstSet=descriptors, dstBinding=n, pBufferInfo=whole, **storage
        )
        vk.vkUpdateDescriptorSets(device, 1, [write], 0, None)
    return vk.vkCreatePipelineLayout(
        device, vk.VkPipelineLayoutCreateInfo(pSetLayouts=[layout]), None
    ), descriptors


def run(compiled: spirvane.Compiled, *arrays: Any) -> list[Any]:
    """Each array is bound where the reflection says that its argument goes."""
    (entry,) = compiled.reflection["entry_points"]
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 1, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    gpu = vk.vkEnumeratePhysicalDevices(instance)[0]
    queues = [vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])]
    device = vk.vkCreateDevice(gpu, vk.VkDeviceCreateInfo(pQueueCreateInfos=queues), None)
    buffers, views = zip(*(upload(gpu, device, array) for array in arrays), strict=True)
    layout, descriptors = bind(
        device, {it["binding"]: buffers[it["argument"]] for it in entry["bindings"]}
    )

    info = vk.VkShaderModuleCreateInfo(codeSize=len(compiled.binary), pCode=compiled.binary)
    shader = vk.vkCreateShaderModule(device, info, None)
    stage = vk.VkPipelineShaderStageCreateInfo(stage=COMPUTE, module=shader, pName=entry["name"])
    info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
    pipeline = vk.vkCreateComputePipelines(device, None, 1, [info], None)[0]

    pool = vk.vkCreateCommandPool(device, vk.VkCommandPoolCreateInfo(queueFamilyIndex=0), None)
    info = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
    commands, point = (
        vk.vkAllocateCommandBuffers(device, info)[0],
        vk.VK_PIPELINE_BIND_POINT_COMPUTE,
    )
    vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
    vk.vkCmdBindPipeline(commands, point, pipeline)
    vk.vkCmdBindDescriptorSets(commands, point, layout, 0, 1, [descriptors], 0, None)
    vk.vkCmdDispatch(commands, COUNT // entry["workgroup_size"][0], 1, 1)
    vk.vkEndCommandBuffer(commands)
    queue = vk.vkGetDeviceQueue(device, 0, 0)
    vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], None)
    vk.vkQueueWaitIdle(queue)
    return [view.copy() for view in views]


def main() -> None:
    ir = importlib.import_module(f"{sys.argv[1] if sys.argv[1:] else 'mlir'}.ir")
    with ir.Context(), ir.Location.unknown():
        compiled = spirvane.compile(build_kernel(ir))
    x = np.arange(-128, 128).astype(np.int8)
    # A driver such as lavapipe has an LLVM of its own, which can clash with that of the bindings.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other_process:
        _, y = other_process.submit(run, compiled, x, np.zeros(COUNT, np.int32)).result()
    np.testing.assert_array_equal(y, x.astype(np.int32) ** 2)
    print(f"{x[:4]} squared is {y[:4]}")


if __name__ == "__main__":
    main()
