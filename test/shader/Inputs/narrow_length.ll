; The length of a memset is unsigned, however narrow it is.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %id = call i32 @llvm.spv.group.id(i32 0)
  %buffer = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %buffer, i32 %id)
  %x = load i32, ptr addrspace(11) %out
  %a = alloca [64 x i32]
  store [64 x i32] zeroinitializer, ptr %a
  %length = trunc i32 %x to i8
  call void @llvm.memset(ptr %a, i8 1, i8 %length, i1 false)
  %p = getelementptr i32, ptr %a, i32 50
  %result = load i32, ptr %p
  store i32 %result, ptr addrspace(11) %out
  ret void
}
