; SPIR-V has no atomic difference of floats, so fsub adds the negation.
target triple = "spirv1.3-unknown-vulkan1.1-compute"

@name = private constant [2 x i8] c"b\00"

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="2,1,1" {
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %a.buffer = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
  %a.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %a.buffer, i32 %i)
  %b.buffer = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @name)
  %b.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %b.buffer, i32 %i)
  %c.buffer = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @name)
  %c.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %c.buffer, i32 %i)
  %old = atomicrmw fsub ptr addrspace(11) %a.at, float 0.5 monotonic
  atomicrmw fmin ptr addrspace(11) %b.at, float %old monotonic
  atomicrmw fmax ptr addrspace(11) %c.at, float %old monotonic
  ret void
}
