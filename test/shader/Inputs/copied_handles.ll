; Handles that memcpy takes from globals, and from one local array to another, keep their buffers.
target triple = "spirv1.3-unknown-vulkan1.1-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
%S = type {%B}
@A = internal global %S poison
@C = internal global %S poison
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="2,1,1" {
  %l = alloca [2 x %S]
  %m = alloca [2 x %S]
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %a = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %c = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
  store %B %a, ptr @A
  store %B %c, ptr @C
  call void @llvm.memcpy(ptr %l, ptr @A, i64 8, i1 0)
  %l1 = getelementptr %S, ptr %l, i32 1
  call void @llvm.memcpy(ptr %l1, ptr @C, i64 8, i1 0)
  call void @llvm.memcpy(ptr %m, ptr %l, i64 16, i1 0)
  %p = getelementptr %S, ptr %m, i32 %i
  %h = load %B, ptr %p
  %at = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %h, i32 %i)
  store i32 1, ptr addrspace(11) %at
  ret void
}
