//! The call graph of a kernel module, and the rewrites that SPIR-V's rules for calls demand.
//!
//! SPIR-V for Vulkan has no function pointers, no recursion, and no general way to pass a buffer
//! to a function. These steps run before any op is lowered:
//!
//! ```text
//! %f = func.constant @scale           direct             specialize
//! func.call_indirect %f(%a)     =>    call @scale(%a)    =>    call @scale(%a)
//! func.call @scale(%b)                call @scale(%b)          call @scale_1(%b)
//! ```
//!
//! The other steps of the kernel compiler use the [`CallGraph`] too.

mod direct;
mod graph;
mod specialize;

pub use self::direct::make_calls_direct;
pub use self::graph::{CallGraph, erase_unreachable, is_call};
pub use self::specialize::{depends_on_workgroup, give_each_kernel_its_callees};

/// The attribute that gives the least subgroup size with which a kernel is correct. `expand` sets
/// it, and the ABI moves it to the reflection.
pub const MIN_SUBGROUP_SIZE: &str = "spirvane.min_subgroup_size";
