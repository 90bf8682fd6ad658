//! The names of MLIR's attributes that several layers read or write.
//!
//! A name that belongs to one op, such as the `predicate` of `arith.cmpi`, is spelled where that op
//! is handled.

/// The name of a symbol. [`Op::symbol_name`](super::Op::symbol_name) reads it.
pub const SYMBOL_NAME: &str = "sym_name";
/// The attribute of a module that holds its target.
pub const TARGET: &str = "spirv.target_env";
/// The attribute of a kernel that holds its workgroup size, and perhaps its subgroup size.
pub const ENTRY_ABI: &str = "spirv.entry_point_abi";
/// The attribute of a kernel's argument that holds its set, its binding and its storage class.
pub const ARGUMENT_ABI: &str = "spirv.interface_var_abi";
