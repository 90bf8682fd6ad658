// The one source of pass names, anchors, options and summaries. The build
// turns each record into a Rust options struct and a builder. A record's name is what
// --mlir-timing and --mlir-print-ir-after show.

#ifndef SPIRVANE_PASSES_TD
#define SPIRVANE_PASSES_TD

include "mlir/Pass/PassBase.td"

// An option that is one of a few words. The first is its default.
class Choice<string name, string flag, list<string> words, string help>
    : Option<name, flag, "std::string", "\"" # !head(words) # "\"", help> {
  list<string> choices = words;
}

def SpirvaneMapStorageClass : Pass<"map-memref-spirv-storage-class"> {
  let summary = "Replace numeric memory spaces with SPIR-V storage classes";
  let options = [
    Choice<"clientApi", "client-api", ["vulkan", "opencl"],
           "Whose numbering to use when there is no target: vulkan or opencl">
  ];
}

def SpirvaneMemRefToSPIRV : Pass<"convert-memref-to-spirv"> {
  let summary = "Lower the memref ops that the target can express to SPIR-V";
  let options = [
    Option<"boolNumBits", "bool-num-bits", "int", "8",
           "Bits that an i1 takes in memory; only 8 is lowered">,
    Option<"wideIndex", "use-64bit-index", "bool", "false",
           "Lower index to i64 rather than i32">,
    Option<"explain", "explain", "bool", "false",
           "Give each memref op that stays a remark with the cause and the remedy">
  ];
}

def SpirvaneCompositeLayout
    : Pass<"decorate-spirv-composite-type-layout", "mlir::ModuleOp"> {
  let summary = "Give offsets and strides to the structs in buffers";
}

def SpirvaneDecorateLayout : Pass<"spirvane-decorate-layout"> {
  let summary = "Lay out every buffer as Vulkan requires, and retype what follows";
  let options = [
    Choice<"rules", "rules", ["vulkan", "std140", "std430", "scalar"],
           "vulkan (std140 in Uniform, std430 elsewhere), std140, std430 or scalar">
  ];
}

defvar optimizerOptions = [
  Option<"optLevel", "opt-level", "int", "2",
         "0 leaves every access as the source has it; 1 to 3 make them wide">,
  Option<"remarks", "remarks", "bool", "false",
         "Say where an access stays scalar or atomic, and what would let it widen">
];

def SpirvaneLowerMemRef : Pass<"spirvane-lower-memref"> {
  let summary = "Lower whole kernels, leaving no memref and no cast";
  let options = optimizerOptions;
}

defvar kernelOptions = [
  Option<"target", "target", "std::string", "\"vulkan1.1\"",
         "For input with no spirv.target_env: a Vulkan version and features, as in vulkan1.2+int64, or the path of a profile">,
  Option<"fastMath", "fast-math", "bool", "false",
         "Treat every float op as if it had every fastmath flag">,
  Option<"pushScalars", "push-scalars", "bool", "false",
         "Pass a kernel's numbers as push constants, as far as 128 bytes hold them">
];

def SpirvaneIsolateKernels : Pass<"spirvane-isolate-kernels", "mlir::ModuleOp"> {
  let summary = "Keep only the kernels, in one gpu.module that has a target";
  let options = kernelOptions;
}

def SpirvaneFinishModule : Pass<"spirvane-finish-module", "mlir::ModuleOp"> {
  let summary = "Make lowered kernels a spirv.module that declares what it requires";
}

def SpirvaneVulkanPipeline : Pass<"spirvane-vulkan-pipeline", "mlir::ModuleOp"> {
  let summary = "Compile GPU kernels to one spirv.module for Vulkan";
  let options = !listconcat(kernelOptions, optimizerOptions);
}

def SpirvaneModuleToBinary : Pass<"spirvane-module-to-binary", "mlir::ModuleOp"> {
  let summary = "Compile each gpu.module to a gpu.binary for Vulkan, and leave the host code";
  let options = !listconcat(kernelOptions, optimizerOptions);
}

#endif // SPIRVANE_PASSES_TD
