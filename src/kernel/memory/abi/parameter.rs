//! Reads the parameters of a function that gets its memory from outside the module.
//!
//! The storage class and the binding of each come from its type and its `spirv.interface_var_abi`
//! attribute. By default, argument `n` is a storage buffer at set 0, binding `n`.

use crate::Error;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::element_of;
use crate::kernel::memory::variables::{
    Storage, Variables, choose_storage, element_count, storage_class_of,
};
use crate::kernel::memory::view::strided_layout;
use crate::kernel::queries::{is_kernel, is_memref};
use crate::mlir::{
    ARGUMENT_ABI, AttributeExt, Block, Failure, Op, Printed, Type, TypeExt, Value, ops,
};
use crate::reflection::{self, Access, Contents};
use crate::spirv::StorageClass;

/// A parameter that has a variable: a memref, or any argument of a kernel.
#[derive(Clone, Copy)]
pub struct Parameter<'c> {
    /// Its position among the function's parameters.
    pub number: usize,
    pub value: Value<'c>,
    /// Its type. For a kernel's scalar, it is a memref of rank 0 that holds the scalar.
    pub memref: Type<'c>,
    pub class: StorageClass,
    /// The descriptor set and binding.
    pub binding: (u32, u32),
}

/// Returns the parameters of `function` that need variables.
pub fn read_parameters<'c>(
    cx: &mut Cursor<'_, 'c>,
    function: Op<'c>,
) -> Result<Vec<Parameter<'c>>> {
    let count = function.signature().0.len();
    let attributes =
        function.attribute("arg_attrs").map(AttributeExt::elements).unwrap_or_default();
    let mut parameters = Vec::new();
    for (number, value) in
        function.blocks().take(1).flat_map(Block::arguments).take(count).enumerate()
    {
        let ty = value.ty();
        let memref = match is_memref(ty) {
            true => ty,
            false if is_kernel(function) => cx.shape(ty).map(|_| ty.memref_of())?,
            false => continue,
        };
        // The attribute has the form `#spirv.interface_var_abi<(0, 1), Uniform>`.
        let abi = attributes.get(number).and_then(|all| all.entry(ARGUMENT_ABI));
        let abi = abi.map(|abi| cx.context.syntax(abi)).unwrap_or_default();
        let binding = match abi.items.first().and_then(|pair| pair.numbers()).as_deref() {
            Some(&[set, binding]) => (set, binding),
            _ => (0, number as u32),
        };
        let given = abi.words().nth(1).and_then(|class| class.parse().ok());
        let class = storage_class_of(cx, memref)?.or(given).unwrap_or(StorageClass::StorageBuffer);
        parameters.push(Parameter { number, value, memref, class, binding });
    }
    Ok(parameters)
}

/// Returns a `gpu.func`'s workgroup and private memory, which follow its parameters in its entry
/// block.
pub fn attributions(function: Op) -> impl Iterator<Item = (Value, StorageClass)> {
    let shared = function.integer("workgroup_attributions").unwrap_or(0);
    let extra = function
        .blocks()
        .take(usize::from(function.name() == ops::gpu::FUNC))
        .flat_map(Block::arguments)
        .skip(function.signature().0.len());
    extra.zip(0..).map(move |(value, number)| {
        (value, if number < shared { StorageClass::Workgroup } else { StorageClass::Function })
    })
}

/// Chooses the array that holds `parameter`.
pub fn parameter_storage<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &Variables<'c>,
    parameter: &Parameter<'c>,
) -> Result<Storage> {
    let element = element_of(cx, parameter.memref)?;
    let count = element_count(cx, parameter.memref, std::iter::empty())?;
    let cell_kind = variables.groups.get(parameter.value).cell_kind;
    choose_storage(cx, cell_kind, &element, parameter.class, count)
}

/// Describes the memref of `parameter` for the reflection. How it is accessed is filled in later.
pub fn parameter_contents<'c>(
    cx: &mut Cursor<'_, 'c>,
    parameter: &Parameter<'c>,
) -> Result<Contents> {
    let (memref, strided) = strided_layout(cx, parameter.memref)?;
    Ok(Contents {
        element_type: element_of(cx, parameter.memref)?.ty.text(),
        shape: memref.sizes,
        access: Access::None,
        layout: (!strided.is_implied)
            .then_some(reflection::Layout { offset: strided.offset, strides: strided.strides }),
    })
}

/// Reports an error about `parameter`. The text of `cause` continues "argument N".
pub fn refuse_argument(cx: &Cursor, parameter: &Parameter, cause: Error) -> Failure {
    cx.fail(cause.map_message(|cause| format!("argument {} {cause}", parameter.number)))
}
