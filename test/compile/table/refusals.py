"""The ops that kernels do not take, and why. Each has a use that must be refused by its name."""

from dataclasses import dataclass

#: What every use may refer to.
PARAMETERS = "%m: memref<4xf32>, %tag: memref<1xi32>, %i: index, %x: f32, %v: vector<4xf32>"
STORE = "memref.store %x, %m[%r] : memref<4xf32>"


@dataclass
class Refusal:
    reason: str
    #: From each op to a use of it, or to None if no kernel can hold it.
    uses: dict


HOST_OPS = """alloc binary dealloc host_register host_unregister launch launch_func memcpy memset
    set_default_device terminator wait create_2to4_spmat create_bsr create_coo create_coo_aos
    create_csc create_csr create_dn_tensor destroy_dn_tensor destroy_sp_mat sddmm sddmm_buffer_size
    set_csr_pointers spgemm_copy spgemm_create_descr spgemm_destroy_descr spmat_get_size spmm
    spgemm_work_estimation_or_compute spmm_buffer_size spmv spmv_buffer_size"""

REFUSALS = [
    Refusal(
        "They are for the host, whose code is dropped.",
        {f"gpu.{name}": None for name in HOST_OPS.split()}
        | {"gpu.memset": "gpu.memset %m, %x : memref<4xf32>, f32"},
    ),
    Refusal(
        "Vulkan has no clusters of workgroups.",
        {
            f"gpu.cluster_{name}": f"%r = gpu.cluster_{name} x\n{STORE}"
            for name in ["id", "dim", "block_id", "dim_blocks"]
        },
    ),
    Refusal(
        "A Vulkan dispatch cannot give shared memory a size.",
        {
            "gpu.dynamic_shared_memory": """%r = gpu.dynamic_shared_memory
                : memref<?xi8, #gpu.address_space<workgroup>>
                %byte = arith.constant 1 : i8
                memref.store %byte, %r[%i] : memref<?xi8, #gpu.address_space<workgroup>>"""
        },
    ),
    Refusal(
        "It marks a step of vector distribution, which is the scheduler's to finish.",
        {
            "gpu.warp_execute_on_lane_0": """gpu.warp_execute_on_lane_0(%i)[32] {
                memref.store %x, %m[%i] : memref<4xf32> }"""
        },
    ),
    Refusal(
        "SPIR-V's vectors have a fixed length.",
        # The op that makes a scalable vector is refused before the op that takes it.
        {"vector.vscale": f"%r = vector.vscale\n{STORE}"}
        | dict.fromkeys(["vector.scalable.extract", "vector.scalable.insert"]),
    ),
    Refusal(
        "It calls the CPU's runtime library. gpu.printf prints from a kernel.",
        {"vector.print": "vector.print %v : vector<4xf32>"},
    ),
    Refusal(
        "Vulkan has no asynchronous copies.",
        {
            "memref.dma_start": """memref.dma_start %m[%i], %m[%i], %i, %tag[%i]
                : memref<4xf32>, memref<4xf32>, memref<1xi32>""",
            "memref.dma_wait": "memref.dma_wait %tag[%i], %i : memref<1xi32>",
            "affine.dma_start": """affine.dma_start %m[0], %m[2], %tag[0], %i
                : memref<4xf32>, memref<4xf32>, memref<1xi32>""",
            "affine.dma_wait": "affine.dma_wait %tag[0], %i : memref<1xi32>",
        },
    ),
    Refusal(
        "A bound buffer has no address, and a kernel has no heap.",
        {
            "memref.extract_aligned_pointer_as_index": """
                %r = memref.extract_aligned_pointer_as_index %m : memref<4xf32> -> index
                memref.store %x, %m[%r] : memref<4xf32>""",
            "memref.realloc": """%r = memref.realloc %m : memref<4xf32> to memref<8xf32>
                memref.store %x, %r[%i] : memref<8xf32>""",
        },
    ),
]
