; HLSL aligns a double that follows a float3, and so the next element.
target triple = "spirv1.3-unknown-vulkan1.1-compute"

@name = private constant [2 x i8] c"b\00"

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="2,1,1" {
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %a.buffer = call target("spirv.VulkanBuffer", [0 x <{ <3 x float>, double, float }>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
  %a.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <{ <3 x float>, double, float }>], 12, 1) %a.buffer, i32 %i)
  %v = load <3 x float>, ptr addrspace(11) %a.at, align 1
  %z = extractelement <3 x float> %v, i32 2
  %wide = fpext float %z to double
  %wide.at = getelementptr i8, ptr addrspace(11) %a.at, i32 16
  store double %wide, ptr addrspace(11) %wide.at, align 1
  %last.at = getelementptr i8, ptr addrspace(11) %a.at, i32 24
  store float %z, ptr addrspace(11) %last.at, align 1
  ret void
}
