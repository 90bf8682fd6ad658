; An index may leave its array, forwards or backwards, for another part of the object.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%Io = type target("spirv.VulkanBuffer", [0 x [5 x i32]], 12, 1)
%Records = type target("spirv.VulkanBuffer", [0 x { i32, [2 x i32], i32, [2 x i32] }], 12, 1)
@grid = internal addrspace(10) global [4 x [4 x i32]] [
  [4 x i32] [i32 0, i32 1, i32 2, i32 3],
  [4 x i32] [i32 4, i32 5, i32 6, i32 7],
  [4 x i32] [i32 8, i32 9, i32 10, i32 11],
  [4 x i32] [i32 12, i32 13, i32 14, i32 15]]
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %id = call i32 @llvm.spv.thread.id(i32 0)
  %io = call %Io @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %records = call %Records @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Io %io, i32 %id)
  %i = load i32, ptr addrspace(11) %out
  ; Lavapipe keeps a small local variable in registers, where a stray index is not right by luck.
  %local = alloca [4 x [4 x i32]]
  %all = load [4 x [4 x i32]], ptr addrspace(10) @grid
  %changed = insertvalue [4 x [4 x i32]] %all, i32 %i, 0, 0
  store [4 x [4 x i32]] %changed, ptr %local
  %forwards = getelementptr inbounds [4 x [4 x i32]], ptr %local, i32 0, i32 0, i32 %i
  %a = load i32, ptr %forwards
  %minus = sub i32 0, %i
  %backwards = getelementptr inbounds [4 x [4 x i32]], ptr addrspace(10) @grid, i32 0, i32 3, i32 %minus
  %last = getelementptr i32, ptr addrspace(10) %backwards, i32 3
  %b = load i32, ptr addrspace(10) %last
  ; The two indices cancel out.
  %cancel = mul i32 %i, -3
  %both = getelementptr [4 x [4 x i32]], ptr addrspace(10) @grid, i32 0, i32 %i, i32 %cancel
  %c = load i32, ptr addrspace(10) %both
  ; This index has a known range, which is wider than its array.
  %masked = and i32 %i, 7
  %bounded = getelementptr inbounds [4 x [4 x i32]], ptr addrspace(10) @grid, i32 0, i32 1, i32 %masked
  %d = load i32, ptr addrspace(10) %bounded
  %record = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Records %records, i32 0)
  %member = getelementptr inbounds { i32, [2 x i32], i32, [2 x i32] }, ptr addrspace(11) %record, i32 0, i32 1, i32 %i
  %e = load i32, ptr addrspace(11) %member
  %with.a = insertvalue [5 x i32] poison, i32 %a, 0
  %with.b = insertvalue [5 x i32] %with.a, i32 %b, 1
  %with.c = insertvalue [5 x i32] %with.b, i32 %c, 2
  %with.d = insertvalue [5 x i32] %with.c, i32 %d, 3
  %with.e = insertvalue [5 x i32] %with.d, i32 %e, 4
  store [5 x i32] %with.e, ptr addrspace(11) %out
  ret void
}
