//! Declares the variables of a kernel's arguments.
//!
//! An argument in StorageBuffer or Uniform gets a global variable with a descriptor set and a
//! binding. One in PushConstant goes in the kernel's push constants, and so does the address of one
//! in PhysicalStorageBuffer. The result also says, for the reflection, where the application must
//! put each.

use rustc_hash::FxHashMap;

use super::parameter::{Parameter, parameter_contents, parameter_storage, refuse_argument};
use super::push::{PushBlock, declare_push_constants, shape_words};
use crate::kernel::memory::calls::MIN_SUBGROUP_SIZE;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::variables::{ModuleSymbols, Variables};
use crate::mlir::{Attribute, AttributeExt, Op};
use crate::reflection::{self, BufferKind, EntryPoint};
use crate::spirv::StorageClass;

/// What the application sees of one kernel.
pub struct KernelInterface<'c> {
    /// Its reflection, which is complete only once the module has been lowered.
    pub entry_point: EntryPoint,
    /// The number of each argument's variable.
    pub variables: Vec<usize>,
    pub push_block: Option<PushBlock<'c>>,
}

/// Declares a variable for each of `parameters`, which are all of the arguments of `kernel`.
pub fn declare_kernel<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    symbols: &mut ModuleSymbols<'c>,
    kernel: Op<'c>,
    parameters: &[Parameter<'c>],
) -> Result<KernelInterface<'c>> {
    let name = kernel.symbol_name().unwrap_or_default().into_owned();
    let (mut bindings, mut pushed) = (Vec::new(), Vec::new());
    let mut taken = FxHashMap::default();
    for parameter in parameters {
        let &Parameter { number, binding: (set, binding), class, .. } = parameter;
        let storage = parameter_storage(cx, variables, parameter)?;
        let kind = match class {
            StorageClass::StorageBuffer => BufferKind::Storage,
            StorageClass::Uniform => BufferKind::Uniform,
            StorageClass::PushConstant | StorageClass::PhysicalStorageBuffer => {
                pushed.push((*parameter, storage));
                continue;
            }
            _ => {
                let classes = "StorageBuffer, Uniform, PushConstant or PhysicalStorageBuffer";
                let cause = unsupported!("is in {class:?}; a kernel takes {classes}");
                return Err(refuse_argument(cx, parameter, cause));
            }
        };
        if let Some(other) = taken.insert((set, binding), number) {
            let cause = invalid!(
                "has the binding of argument {other}; give it another spirv.interface_var_abi"
            );
            return Err(refuse_argument(cx, parameter, cause));
        }
        let (size, contents) = (storage.size, parameter_contents(cx, parameter)?);
        bindings.push(reflection::Binding { argument: number, set, binding, kind, size, contents });
        let place = [("descriptor_set", set), ("binding", binding)]
            .map(|(key, n)| (key, Attribute::integer(cx.emit.word.ty, n.into())));
        // A buffer must be a struct (VUID-StandaloneSpirv-Uniform-06807).
        let block = storage.array.clone().wrapped(Some(0));
        let (_, pointer) =
            symbols.add_global(cx, &format!("{name}_arg_{number}"), block, class, &place);
        variables.add(cx, parameter.value, storage, pointer, Some(0));
    }
    let shape = shape_words(cx, parameters)?;
    let (push_constants, push_block) =
        declare_push_constants(cx, variables, symbols, kernel, pushed, shape)?;
    let number = |it: &Parameter<'c>| Some(variables.of_origin(it.value)?.number);
    let numbers = cx.expect(parameters.iter().map(number).collect())?;
    let min_subgroup_size = kernel.integer(MIN_SUBGROUP_SIZE).map(|size| size as u32);
    kernel.remove_attribute(MIN_SUBGROUP_SIZE);
    let entry_point =
        EntryPoint { name, bindings, push_constants, min_subgroup_size, ..EntryPoint::default() };
    Ok(KernelInterface { entry_point, variables: numbers, push_block })
}
