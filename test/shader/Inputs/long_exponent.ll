; An exponent past 32 bits keeps its parity: (-1)^(2^32) is 1, and (-1)^(-2^32 - 1) is -1.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %buffer = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %buffer, i32 0)
  %x = load i32, ptr addrspace(11) %out
  %base = sitofp i32 %x to float
  %even = call float @llvm.powi.f32.i64(float %base, i64 4294967296)
  %odd = call float @llvm.powi.f32.i64(float %base, i64 -4294967297)
  %difference = fsub float %even, %odd
  %result = fptosi float %difference to i32
  store i32 %result, ptr addrspace(11) %out
  ret void
}
