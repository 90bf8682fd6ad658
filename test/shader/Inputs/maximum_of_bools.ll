; llvm.umax takes any integer type.
target triple = "spirv1.3-unknown-vulkan1.1-compute"

@name = private constant [2 x i8] c"b\00"

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %a.buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
  %a.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %a.buffer, i32 %i)
  %x = load i32, ptr addrspace(11) %a.at
  %is_small = icmp ult i32 %x, 4
  %is_odd = trunc i32 %x to i1
  %either = call i1 @llvm.umax(i1 %is_small, i1 %is_odd)
  %word = zext i1 %either to i32
  store i32 %word, ptr addrspace(11) %a.at
  ret void
}
