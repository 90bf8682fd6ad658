//! Where a function's parameters come from: see docs/abi.md.

mod describe;
mod push;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use self::push::PushBlock;
use super::calls::MIN_SUBGROUP_SIZE;
use super::element::Address;
use super::storage::Storage;
use super::variables::Pointer;
use super::{Lowering, Result, is_kernel, is_memref};
use crate::mlir::{Attribute, AttributeExt, Block, Failure, Op, Type, TypeExt, Value, ops};
use crate::reflection::{self, BufferKind, EntryPoint, Quantity};
use crate::spirv::StorageClass;
use crate::spirv::StorageClassExt;

/// A parameter that memory stands behind.
#[derive(Clone, Copy)]
struct Parameter<'c> {
    number: usize,
    value: Value<'c>,
    /// Its type, or for a kernel's scalar the rank-0 memref of it.
    memref: Type<'c>,
    class: StorageClass,
    /// The descriptor set and binding.
    binding: (u32, u32),
}

/// A `gpu.func`'s workgroup and private memory, which follow its parameters.
fn attributions(function: Op) -> impl Iterator<Item = (Value, StorageClass)> {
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

impl<'c> Lowering<'_, 'c> {
    /// Whether `function` gets its memrefs from outside the module.
    pub(super) fn is_entry(&self, function: Op<'c>) -> bool {
        is_kernel(function)
            || !self.variables.called.contains(&*function.string("sym_name").unwrap_or_default())
    }

    fn parameters(&mut self, function: Op<'c>) -> Result<Vec<Parameter<'c>>> {
        self.current = function;
        let count = if self.is_entry(function) { function.signature().0.len() } else { 0 };
        let attributes =
            function.attribute("arg_attrs").map(AttributeExt::elements).unwrap_or_default();
        let mut parameters = Vec::new();
        for (number, value) in
            function.blocks().take(1).flat_map(Block::arguments).take(count).enumerate()
        {
            let ty = value.ty();
            let memref = match is_memref(ty) {
                true => ty,
                false if is_kernel(function) => self.shape(ty).map(|_| ty.memref_of())?,
                false => continue,
            };
            // As in `#spirv.interface_var_abi<(0, 1), Uniform>`.
            let abi = attributes.get(number).and_then(|all| all.entry("spirv.interface_var_abi"));
            let abi = abi.map(|abi| self.context.syntax(abi)).unwrap_or_default();
            let binding = match abi.items.first().and_then(|pair| pair.numbers()).as_deref() {
                Some(&[set, binding]) => (set, binding),
                _ => (0, number as u32),
            };
            let given = abi.words().nth(1).and_then(|class| class.parse().ok());
            let class = self.class_of(memref)?.or(given).unwrap_or(StorageClass::StorageBuffer);
            parameters.push(Parameter { number, value, memref, class, binding });
        }
        Ok(parameters)
    }

    fn refuse_argument(&self, parameter: &Parameter<'c>, cause: impl std::fmt::Display) -> Failure {
        self.fail(format_args!("argument {} {cause}", parameter.number))
    }

    pub(super) fn note_parameters(&mut self, function: Op<'c>) -> Result<()> {
        for Parameter { value, memref, class, .. } in self.parameters(function)? {
            self.note_storage(value, memref, class)?;
        }
        attributions(function)
            .try_for_each(|(value, class)| self.note_storage(value, value.ty(), class))
    }

    pub(super) fn declare_parameters(&mut self, function: Op<'c>) -> Result<()> {
        let parameters = self.parameters(function)?;
        if is_kernel(function) {
            self.bind_buffers(function, &parameters)?;
        } else {
            parameters.iter().try_for_each(|parameter| self.take_pointer(function, parameter))?;
        }
        for (value, class) in attributions(function) {
            if !is_kernel(function) {
                return Err(self.fail("only a kernel can have attributions; use memref.alloc"));
            }
            self.declare_local(value, function, class, std::iter::empty())?;
        }
        Ok(())
    }

    fn storage_of(&mut self, parameter: &Parameter<'c>) -> Result<Storage> {
        let element = self.element(parameter.memref)?;
        let count = self.element_count(parameter.memref, std::iter::empty())?;
        self.storage(parameter.value, &element, parameter.class, count)
    }

    /// Outside a kernel, a memref parameter becomes a pointer.
    fn take_pointer(&mut self, function: Op<'c>, parameter: &Parameter<'c>) -> Result<()> {
        let (class, value) = (parameter.class, parameter.value);
        let storage = self.storage_of(parameter)?;
        if matches!(class, StorageClass::Image | StorageClass::PhysicalStorageBuffer) {
            let cause = format!(
                "is in {class:?}, which outside a kernel only convert-memref-to-spirv lowers"
            );
            return Err(self.refuse_argument(parameter, cause));
        }
        let (pointee, member) = match class.has_explicit_layout() {
            true => (storage.array.clone().wrapped(Some(0)), Some(0)),
            false => (storage.array.clone(), None),
        };
        let ty = self.context.mlir_type(&pointee.pointer(class));
        self.new_types.push((value, ty));
        let number = self.add_variable(value, storage, Pointer::Parameter(ty), member);
        self.variables.parameters.insert((function, number), value);
        Ok(())
    }

    fn bind_buffers(&mut self, kernel: Op<'c>, parameters: &[Parameter<'c>]) -> Result<()> {
        let name = kernel.string("sym_name").unwrap_or_default().into_owned();
        let (mut bindings, mut pushed) = (Vec::new(), Vec::new());
        let mut taken = FxHashMap::default();
        for parameter in parameters {
            let &Parameter { number, binding: (set, binding), class, .. } = parameter;
            let storage = self.storage_of(parameter)?;
            let kind = match class {
                StorageClass::StorageBuffer => BufferKind::Storage,
                StorageClass::Uniform => BufferKind::Uniform,
                StorageClass::PushConstant | StorageClass::PhysicalStorageBuffer => {
                    pushed.push((*parameter, storage));
                    continue;
                }
                _ => {
                    let classes = "StorageBuffer, Uniform, PushConstant or PhysicalStorageBuffer";
                    let cause = format!("is in {class:?}; a kernel takes {classes}");
                    return Err(self.refuse_argument(parameter, cause));
                }
            };
            if let Some(other) = taken.insert((set, binding), number) {
                let cause = format!(
                    "has the binding of argument {other}; give it another spirv.interface_var_abi"
                );
                return Err(self.refuse_argument(parameter, cause));
            }
            let (size, contents) = (storage.size, self.contents(parameter)?);
            bindings.push(reflection::Binding {
                argument: number,
                set,
                binding,
                kind,
                size,
                contents,
            });
            let place = [("descriptor_set", set), ("binding", binding)]
                .map(|(key, n)| (key, Attribute::integer(self.emit.word.ty, n.into())));
            let block = storage.array.clone().wrapped(Some(0));
            let (_, pointer) =
                self.add_global(&format!("{name}_arg_{number}"), block, class, &place);
            self.add_variable(parameter.value, storage, pointer, Some(0));
        }
        let push_constants =
            self.lay_out_push_constants(kernel, pushed, self.shape_words(parameters)?)?;
        for parameter in parameters {
            let variable = self.expect(self.variables.number_of(parameter.value))?;
            self.variables.arguments.insert((kernel, parameter.number), variable);
        }
        let min_subgroup_size = kernel.integer(MIN_SUBGROUP_SIZE).map(|size| size as u32);
        kernel.remove_attribute(MIN_SUBGROUP_SIZE);
        self.entry_points.push(EntryPoint {
            name,
            bindings,
            push_constants,
            min_subgroup_size,
            ..EntryPoint::default()
        });
        Ok(())
    }

    /// Gives every argument of the entry block its view or its value.
    pub(super) fn bind_parameters(&mut self, function: Op<'c>, entry: Block<'c>) -> Result<()> {
        let (parameters, declared) =
            (self.parameters(function)?, Vec::from_iter(entry.arguments()));
        let attributions =
            Vec::from_iter(attributions(function).map(|(value, _)| (value, value.ty())));
        let words = self.shape_words(&parameters)?;
        let mut sizes =
            Vec::from_iter((0..words.len()).map(|number| self.shape_word(function, entry, number)));
        let mut layouts = sizes
            .split_off(words.iter().filter(|word| word.quantity == Quantity::Size).count())
            .into_iter();
        let mut sizes = sizes.into_iter();

        for (value, memref) in parameters
            .iter()
            .map(|parameter| (parameter.value, parameter.memref))
            .chain(attributions)
        {
            let view = Rc::new(self.whole_view(
                self.expect(self.variables.number_of(value))?,
                memref,
                &mut sizes,
                &mut layouts,
            )?);
            if value.ty() == memref {
                self.views.insert(value, view);
            } else {
                let address = Address {
                    memref: value,
                    element: self.element(memref)?,
                    position: view.offset,
                    view,
                };
                let parts = self.load(&address)?;
                self.define(value, &parts)?;
            }
        }
        let passed = Vec::from_iter(
            declared.into_iter().filter(|&value| self.variables.number_of(value).is_none()),
        );
        passed.into_iter().try_for_each(|value| self.unpack(value))
    }
}
