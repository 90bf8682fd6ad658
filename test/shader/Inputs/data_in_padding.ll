; The padding of a local, a private and a shared variable keeps what is stored or copied to it.
; Accesses that are out of bounds, and never run, do no harm.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
@private = internal addrspace(10) global { i8, i32 } zeroinitializer
@initialized = internal addrspace(10) global { i8, i32, half } { i8 1, i32 258, half 1.0 }
@shared = internal addrspace(3) global [2 x { i32, i16 }] undef
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %buffer = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %buffer, i32 0)
  %x = load i32, ptr addrspace(11) %out
  %local = alloca { i16, i32 }
  store i32 %x, ptr %local
  call void @llvm.memcpy(ptr addrspace(10) @private, ptr %local, i32 4, i1 0)
  %y = load i32, ptr addrspace(10) @private
  %last = getelementptr i8, ptr addrspace(3) @shared, i32 12
  store i32 %y, ptr addrspace(3) %last
  %z = load i32, ptr addrspace(3) %last
  %gap = getelementptr i8, ptr addrspace(10) @initialized, i32 2
  store i16 4096, ptr addrspace(10) %gap
  %words = load <2 x i32>, ptr addrspace(10) @initialized, align 4
  %both = call i32 @llvm.vector.reduce.add(<2 x i32> %words)
  %result = add i32 %z, %both
  store i32 %result, ptr addrspace(11) %out
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %never, label %end
never:
  %past = getelementptr i8, ptr addrspace(3) @shared, i32 64
  store i32 0, ptr addrspace(3) %past
  %nothing = load i32, ptr addrspace(3) %past
  store i32 %nothing, ptr addrspace(11) %out
  br label %end
end:
  ret void
}
