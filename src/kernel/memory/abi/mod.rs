//! Decides where the parameters of each function come from. `docs/abi.md` is the specification.
//!
//! A Vulkan entry point has no parameters. So each argument of a kernel becomes a variable that the
//! application binds or pushes. The dynamic sizes, offsets and strides of its memrefs become push
//! constants, called *shape words*:
//!
//! ```text
//! gpu.func @k(%m: memref<?xf32>, %x: f32) kernel
//!
//! @k_arg_0            a storage buffer at set 0, binding 0
//! @k_arg_1            a storage buffer of one f32 at set 0, binding 1
//! @k_push_constants   one word: the size of %m
//! ```
//!
//! Any other function that nothing in the module calls takes a pointer for each memref, and the
//! shape words as further parameters. A function that is called takes packed views instead, as
//! [`boundary`](super::boundary) describes.

mod describe;
mod kernel;
mod parameter;
mod push;
mod signature;

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::describe::describe_kernels;
use self::kernel::{KernelInterface, declare_kernel};
use self::parameter::{
    Parameter, attributions, parameter_storage, read_parameters, refuse_argument,
};
use self::push::shape_words;
pub use self::signature::{lowered_signature, set_signature};
use super::access::{Address, Memrefs, load_element};
use super::calls::CallGraph;
use super::cursor::{Cursor, Result};
use super::element::element_of;
use super::numbers::LaneMap;
use super::variables::{
    ModuleSymbols, Pointer, Variable, Variables, declare_local, survey_storage,
};
use crate::kernel::queries::{is_kernel, is_memref};
use crate::mlir::{Block, Context, Op};
use crate::reflection::{self, Quantity};
use crate::spirv::{StorageClass, StorageClassExt};

/// The interface of each function in a module.
pub struct Abi<'c> {
    /// The functions that get their memrefs from callers in the module, not from outside it.
    called: FxHashSet<Op<'c>>,
    /// The interface of each kernel, by its op.
    kernels: FxHashMap<Op<'c>, KernelInterface<'c>>,
    /// The variables whose pointers each called function takes as further parameters, by its name.
    pointer_parameters: FxHashMap<Cow<'c, str>, Vec<Rc<Variable<'c>>>>,
}

impl<'c> Abi<'c> {
    pub fn new(module: Op<'c>) -> Self {
        let mut called = CallGraph::of(module).called();
        called.retain(|&function| !is_kernel(function));
        Self { called, kernels: FxHashMap::default(), pointer_parameters: FxHashMap::default() }
    }

    /// Returns the parameters of `function` that have variables of their own. Any error from here
    /// on is reported against the function.
    fn parameters(&self, cx: &mut Cursor<'_, 'c>, function: Op<'c>) -> Result<Vec<Parameter<'c>>> {
        cx.op = function;
        if self.called.contains(&function) { Ok(Vec::new()) } else { read_parameters(cx, function) }
    }

    /// Records what the parameters and attributions of `function` require of their alias groups.
    pub fn survey_parameters(
        &self,
        cx: &mut Cursor<'_, 'c>,
        variables: &mut Variables<'c>,
        function: Op<'c>,
    ) -> Result<()> {
        for Parameter { value, memref, class, .. } in self.parameters(cx, function)? {
            survey_storage(cx, variables, value, memref, class)?;
        }
        attributions(function)
            .try_for_each(|(value, class)| survey_storage(cx, variables, value, value.ty(), class))
    }

    /// Declares the variables of the parameters and attributions of `function`.
    pub fn declare_parameters(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        variables: &mut Variables<'c>,
        symbols: &mut ModuleSymbols<'c>,
        function: Op<'c>,
    ) -> Result<()> {
        let parameters = self.parameters(cx, function)?;
        if is_kernel(function) {
            let interface = declare_kernel(cx, variables, symbols, function, &parameters)?;
            self.kernels.insert(function, interface);
        } else {
            for parameter in &parameters {
                declare_pointer(cx, variables, function, parameter)?;
            }
        }
        for (value, class) in attributions(function) {
            if !is_kernel(function) {
                return Err(
                    cx.fail(unsupported!("only a kernel can have attributions; use memref.alloc"))
                );
            }
            declare_local(cx, variables, symbols, value, function, class, std::iter::empty())?;
        }
        Ok(())
    }

    /// Gives a called function a further parameter for each [`Pointer::Parameter`] variable that
    /// its memrefs may be views of. It can reach every other kind of variable by itself.
    pub fn add_pointer_parameters(&mut self, variables: &mut Variables<'c>, function: Op<'c>) {
        let Some(entry) = function.blocks().next().filter(|_| self.called.contains(&function))
        else {
            return;
        };
        let Variables { groups, pointers, .. } = variables;
        let memrefs = Vec::from_iter(entry.arguments().filter(|argument| is_memref(argument.ty())));
        let mut added = Vec::new();
        for variable in memrefs.into_iter().flat_map(|memref| &groups.get(memref).variables) {
            if let Pointer::Parameter(ty) = variable.pointer
                && !pointers.has_local(function, variable.number)
            {
                let parameter = entry.add_argument(ty, function.location());
                pointers.set_local(function, variable.number, parameter);
                added.push(variable.clone());
            }
        }
        self.pointer_parameters.insert(function.symbol_name().unwrap_or_default(), added);
    }

    /// Appends to `call` an operand for each parameter that [`Self::add_pointer_parameters`] has
    /// added.
    pub fn pass_pointers(
        &self,
        cx: &mut Cursor<'_, 'c>,
        variables: &mut Variables<'c>,
        call: Op<'c>,
    ) {
        let needed = self.pointer_parameters.get(&call.string("callee").unwrap_or_default());
        let pointers = needed.into_iter().flatten().map(|variable| {
            variables.pointers.base_pointer(cx, &variable.pointer, variable.number)
        });
        call.append_operands(&Vec::from_iter(pointers));
    }

    /// Defines each argument of the current function's `entry` block that has a variable. A memref
    /// gets its view, and a kernel's scalar is loaded.
    pub fn bind_parameters(
        &self,
        cx: &mut Cursor<'_, 'c>,
        lane_map: &mut LaneMap<'c>,
        memrefs: &mut Memrefs<'c>,
        entry: Block<'c>,
    ) -> Result<()> {
        let function = cx.function;
        let parameters = self.parameters(cx, function)?;
        let mut origins = Vec::from_iter(parameters.iter().map(|it| (it.value, it.memref)));
        origins.extend(attributions(function).map(|(value, _)| (value, value.ty())));

        let words = shape_words(cx, &parameters)?;
        let block = self.kernels.get(&function).and_then(|kernel| kernel.push_block.as_ref());
        let mut sizes = Vec::from_iter((0..words.len()).map(|number| match block {
            Some(block) => block.load_shape_word(cx, &mut memrefs.variables, number),
            None => cx.emit.word.of(entry.add_argument(cx.emit.word.ty, function.location())),
        }));
        // The shape words list all the sizes first, and then the offsets and strides.
        let size_count = words.iter().filter(|word| word.quantity == Quantity::Size).count();
        let mut layouts = sizes.split_off(size_count).into_iter();
        let mut sizes = sizes.into_iter();

        for (value, memref) in origins {
            let view = memrefs.origin_view(cx, value, memref, &mut sizes, &mut layouts)?;
            if value.ty() == memref {
                memrefs.set_view(value, view);
            } else {
                // The argument is a kernel's scalar, and `memref` is the buffer of rank 0 that
                // holds it.
                let (element, position) = (element_of(cx, memref)?, view.offset);
                let address = Address::new(cx, &memrefs.variables, value, view, element, position);
                let parts = load_element(cx, &mut memrefs.variables, &address)?;
                lane_map.define(cx, value, &parts)?;
            }
        }
        Ok(())
    }

    /// Completes the description of each kernel, and attaches them all to the lowered `module`.
    pub fn attach_reflection(
        self,
        context: &Context<'c>,
        variables: &Variables<'c>,
        module: Op<'c>,
    ) {
        let entry_points = describe_kernels(context, variables, module, self.kernels);
        if !entry_points.is_empty() {
            let json = serde_json::to_string(&entry_points).expect("plain data serializes");
            module.set_attribute(reflection::ATTRIBUTE, context.string(&json));
        }
    }
}

/// Declares the variable of a memref parameter of an uncalled function that is not a kernel. The
/// parameter becomes a pointer to it.
fn declare_pointer<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    function: Op<'c>,
    parameter: &Parameter<'c>,
) -> Result<()> {
    let (class, value) = (parameter.class, parameter.value);
    let storage = parameter_storage(cx, variables, parameter)?;
    if matches!(class, StorageClass::Image | StorageClass::PhysicalStorageBuffer) {
        let cause = unsupported!(
            "is in {class:?}, which outside a kernel only convert-memref-to-spirv lowers"
        );
        return Err(refuse_argument(cx, parameter, cause));
    }
    let (pointee, member) = match class.has_explicit_layout() {
        true => (storage.array.clone().wrapped(Some(0)), Some(0)),
        false => (storage.array.clone(), None),
    };
    let ty = cx.context.mlir_type(&pointee.pointer(class));

    let number = variables.add(cx, value, storage, Pointer::Parameter(ty), member);
    variables.pointers.set_local(function, number, value);
    Ok(())
}
