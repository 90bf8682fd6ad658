; A trap ends the invocation, from a loop in a function that another calls.
target triple = "spirv1.3-unknown-vulkan1.1-compute"

@name = private constant [2 x i8] c"b\00"

define internal i32 @inner(i32 %x) noinline {
entry:
  br label %again
again:
  %n = phi i32 [0, %entry], [%next, %fine]
  %is_bad = icmp eq i32 %n, 4
  br i1 %is_bad, label %bad, label %fine
bad:
  call void @llvm.trap()
  unreachable
fine:
  %next = add i32 %n, 1
  %goes_on = icmp ult i32 %next, %x
  br i1 %goes_on, label %again, label %done
done:
  ret i32 %next
}

define internal i32 @outer(i32 %x) noinline {
  %y = call i32 @inner(i32 %x)
  %z = add i32 %y, 100
  ret i32 %z
}

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %a.buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
  %a.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %a.buffer, i32 %i)
  %x = load i32, ptr addrspace(11) %a.at
  store i32 -1, ptr addrspace(11) %a.at
  %y = call i32 @outer(i32 %x)
  store i32 %y, ptr addrspace(11) %a.at
  ret void
}
