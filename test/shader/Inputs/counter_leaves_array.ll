; A loop's counter and a thread's id are trusted only as far as their ranges go.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%Io = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
@grid = internal addrspace(10) global [4 x [4 x i32]] [
  [4 x i32] [i32 0, i32 1, i32 2, i32 3],
  [4 x i32] [i32 4, i32 5, i32 6, i32 7],
  [4 x i32] [i32 8, i32 9, i32 10, i32 11],
  [4 x i32] [i32 12, i32 13, i32 14, i32 15]]
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="5,1,1" {
entry:
  %id = call i32 @llvm.spv.thread.id(i32 0)
  %io = call %Io @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %thread = call i32 @llvm.spv.thread.id.in.group(i32 0)
  %own = getelementptr inbounds [4 x [4 x i32]], ptr addrspace(10) @grid, i32 0, i32 2, i32 %thread
  %first = load i32, ptr addrspace(10) %own
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %first, %entry ], [ %total, %loop ]
  %p = getelementptr inbounds [4 x [4 x i32]], ptr addrspace(10) @grid, i32 0, i32 1, i32 %i
  %x = load i32, ptr addrspace(10) %p
  %total = add i32 %sum, %x
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 5
  br i1 %done, label %exit, label %loop
exit:
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Io %io, i32 %id)
  store i32 %total, ptr addrspace(11) %out
  ret void
}
