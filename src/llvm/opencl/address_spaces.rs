//! Maps the address spaces of LLVM's SPIR targets to storage classes, and back for `-r`.

use khronos::StorageClass::{self, *};

use crate::llvm::Result;

/// The class of each address space: private, global, constant, local, generic, SYCL's device and
/// host memory, and built-in variables.
const CLASSES: [StorageClass; 8] = [
    Function,
    CrossWorkgroup,
    UniformConstant,
    Workgroup,
    Generic,
    CrossWorkgroup,
    CrossWorkgroup,
    Input,
];

/// Returns the storage class of an address space.
pub fn storage_class(address_space: u32) -> Result<StorageClass> {
    let class = CLASSES.get(address_space as usize).copied();
    class.ok_or_else(|| unsupported!("OpenCL has no address space {address_space}"))
}

/// Returns the first address space that has this storage class.
pub fn address_space(class: StorageClass) -> Option<u32> {
    CLASSES.iter().position(|&other| other == class).map(|space| space as u32)
}
