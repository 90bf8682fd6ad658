; Without reassoc, a reduction adds in order, so each sum rounds.
target triple = "spirv1.3-unknown-vulkan1.1-compute"

@name = private constant [2 x i8] c"b\00"

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="2,1,1" {
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %a.buffer = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
  %a.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %a.buffer, i32 %i)
  %x = load float, ptr addrspace(11) %a.at
  %sum = call float @llvm.vector.reduce.fadd(float %x, <2 x float> <float 12582912.0, float -12582912.0>)
  store float %sum, ptr addrspace(11) %a.at
  ret void
}
