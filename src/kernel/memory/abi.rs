//! Where a function's parameters come from: see docs/abi.md.

use std::rc::Rc;

use super::element::Address;
use super::storage::Storage;
use super::variables::Pointer;
use super::{Lowering, Result, is_kernel, is_memref};
use crate::mlir::{Attribute, AttributeExt, Block, Op, Printed, Type, TypeExt, Value};
use crate::passes::emitter::Int;
use crate::reflection::{self, BufferKind, EntryPoint, Quantity, ShapeWord};
use crate::spirv::{self, Member, Scalar, StorageClass};

/// A kernel's push constants: its PushConstant arguments, then the words of its run-time shape.
pub struct PushBlock<'c> {
    global: Op<'c>,
    pointer: Pointer<'c>,
    argument_count: usize,
    entry_point: usize,
}

/// A parameter that memory stands behind.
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
        .take(usize::from(function.name() == "gpu.func"))
        .flat_map(Block::arguments)
        .skip(function.signature().0.len());
    extra.zip(0..).map(move |(value, number)| {
        (value, if number < shared { StorageClass::Workgroup } else { StorageClass::Function })
    })
}

/// The set, binding and class in a printed `#spirv.interface_var_abi<(0, 1), Uniform>`.
fn given_abi(function: Op, number: usize) -> Option<((u32, u32), Option<StorageClass>)> {
    let all = function.attribute("arg_attrs")?.elements();
    let text = all.get(number)?.entry("spirv.interface_var_abi")?.text();
    let mut fields =
        text.split(['(', ')', ',', ' ', '>']).filter(|field| !field.is_empty()).skip(1);
    let binding = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    Some((binding, fields.next().and_then(|class| class.parse().ok())))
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
        let mut parameters = Vec::new();
        for (number, value) in
            function.blocks().take(1).flat_map(Block::arguments).take(count).enumerate()
        {
            let (ty, abi) = (value.ty(), given_abi(function, number));
            let memref = match is_memref(ty) {
                true => ty,
                false if self.is_bound(function) => self.shape(ty).map(|_| ty.memref_of())?,
                false => continue,
            };
            let default = if self.is_opencl {
                StorageClass::CrossWorkgroup
            } else {
                StorageClass::StorageBuffer
            };
            let class = self.class_of(memref)?.or(abi.and_then(|abi| abi.1)).unwrap_or(default);
            parameters.push(Parameter {
                number,
                value,
                memref,
                class,
                binding: abi.map_or((0, number as u32), |abi| abi.0),
            });
        }
        Ok(parameters)
    }

    /// Whether `function`'s parameters become descriptors and push constants.
    pub(super) fn is_bound(&self, function: Op<'c>) -> bool {
        is_kernel(function) && !self.is_opencl
    }

    pub(super) fn note_parameters(&mut self, function: Op<'c>) -> Result<()> {
        for Parameter { value, memref, class, .. } in self.parameters(function)? {
            self.note_storage(value, memref, class)?;
        }
        attributions(function)
            .try_for_each(|(value, class)| self.note_storage(value, value.ty(), class))
    }

    pub(super) fn declare_parameters(&mut self, function: Op<'c>) -> Result<()> {
        let mut stored = Vec::new();
        for parameter in self.parameters(function)? {
            let (element, count) = (
                self.element(parameter.memref)?,
                self.element_count(parameter.memref, std::iter::empty())?,
            );
            let storage = self.storage(parameter.value, &element, parameter.class, count)?;
            stored.push((parameter, storage));
        }
        if self.is_bound(function) {
            self.bind_buffers(function, stored)?;
        } else {
            stored.into_iter().try_for_each(|(parameter, storage)| {
                self.take_pointer(function, &parameter, storage)
            })?;
        }
        for (value, class) in attributions(function) {
            if !self.is_bound(function) {
                return Err(
                    self.fail("only a Vulkan kernel can have attributions; use memref.alloc")
                );
            }
            self.declare_local(value, function, class, std::iter::empty())?;
        }
        Ok(())
    }

    /// Outside a Vulkan kernel, a memref parameter becomes a pointer.
    fn take_pointer(
        &mut self,
        function: Op<'c>,
        parameter: &Parameter<'c>,
        storage: Storage,
    ) -> Result<()> {
        let (class, value) = (storage.class, parameter.value);
        if matches!(class, StorageClass::Image | StorageClass::PhysicalStorageBuffer) {
            return Err(self.fail(format_args!(
                "argument {} is in {class}, which only convert-memref-to-spirv lowers",
                parameter.number
            )));
        }
        let (pointee, member) = match (self.is_opencl, class.has_explicit_layout()) {
            (true, _) => (storage.cell.clone(), None),
            (false, true) => (storage.array.clone().wrapped(Some(0)), Some(0)),
            (false, false) => (storage.array.clone(), None),
        };
        let ty = self.context.mlir_type(&pointee.pointer(class));
        self.new_types.push((value, ty));
        self.add_variable(value, storage, Pointer::Parameter(ty), member);
        self.variables
            .parameters
            .insert((function, self.expect(self.variables.number_of(value))?), value);
        Ok(())
    }

    fn bind_buffers(
        &mut self,
        kernel: Op<'c>,
        stored: Vec<(Parameter<'c>, Storage)>,
    ) -> Result<()> {
        let name = kernel.string("sym_name").unwrap_or_default().into_owned();
        let mut entry = EntryPoint { name: name.clone(), ..EntryPoint::default() };
        let mut shape = self.shape_words(stored.iter().map(|(parameter, _)| parameter))?;
        let (mut pushed, mut members, mut end) = (Vec::new(), Vec::new(), 0_u32);
        for (parameter, storage) in stored {
            let Parameter { number, binding: (set, binding), class, .. } = parameter;
            let refuse = |cause: &str| self.fail(format_args!("argument {number} {cause}"));
            let kind = match class {
                StorageClass::StorageBuffer => BufferKind::Storage,
                StorageClass::Uniform => BufferKind::Uniform,
                StorageClass::PushConstant => {
                    let size = storage.size.and_then(|size| u16::try_from(size).ok());
                    let size = u32::from(size.ok_or_else(|| {
                        refuse("is a push constant, so needs a small static size")
                    })?)
                    .max(4);
                    let offset = end.next_multiple_of(storage.alignment);
                    end = offset + size;
                    entry.push_constants.arguments.push(reflection::PushArgument {
                        argument: number,
                        offset,
                        size,
                    });
                    members.push(Member {
                        ty: storage.array.clone(),
                        offset: Some(offset),
                        decorations: Vec::new(),
                    });
                    pushed.push((parameter.value, storage));
                    continue;
                }
                _ => {
                    return Err(refuse(&format!(
                        "is in {class}; a kernel takes StorageBuffer, Uniform or PushConstant"
                    )));
                }
            };
            if let Some(other) =
                entry.bindings.iter().find(|other| (other.set, other.binding) == (set, binding))
            {
                return Err(refuse(&format!(
                    "has the binding of argument {}; give it another spirv.interface_var_abi",
                    other.argument
                )));
            }
            entry.bindings.push(reflection::Binding {
                argument: number,
                set,
                binding,
                kind,
                size: storage.size,
            });
            let place = [("descriptor_set", set), ("binding", binding)]
                .map(|(key, n)| (key, Attribute::integer(self.emit.word.ty, n.into())));
            let (_, pointer) = self.add_global(
                &format!("{name}_arg_{number}"),
                storage.array.clone().wrapped(Some(0)),
                class,
                &place,
            );
            self.add_variable(parameter.value, storage, pointer, Some(0));
        }

        for word in &mut shape {
            word.offset = end;
            members.push(Member {
                ty: Scalar::I32.into(),
                offset: Some(end),
                decorations: Vec::new(),
            });
            end += 4;
        }
        if !members.is_empty() {
            let block = spirv::Type::structure(members);
            let (global, pointer) = self.add_global(
                &format!("{name}_push_constants"),
                block,
                StorageClass::PushConstant,
                &[],
            );
            let block = PushBlock {
                global,
                pointer: pointer.clone(),
                argument_count: pushed.len(),
                entry_point: self.entry_points.len(),
            };
            self.variables.push_constants.insert(kernel, block);
            for (member, (value, storage)) in pushed.into_iter().enumerate() {
                self.add_variable(value, storage, pointer.clone(), Some(member));
            }
        }
        (entry.push_constants.size, entry.push_constants.shape) = (end, shape);
        self.entry_points.push(entry);
        Ok(())
    }

    /// All dynamic sizes, and then each memref's dynamic offset and strides.
    fn shape_words<'p>(
        &self,
        parameters: impl Iterator<Item = &'p Parameter<'c>>,
    ) -> Result<Vec<ShapeWord>>
    where
        'c: 'p,
    {
        let (mut sizes, mut layouts) = (Vec::new(), Vec::new());
        for &Parameter { number: argument, memref, .. } in parameters {
            let (memref, strided) = self.memref_type(memref)?;
            let dynamic = |numbers: Vec<Option<i64>>, quantity| {
                let dimensions =
                    numbers.into_iter().enumerate().filter(|(_, number)| number.is_none());
                dimensions.map(move |(at, _)| ShapeWord {
                    argument,
                    quantity,
                    dimension: (quantity != Quantity::Offset).then_some(at),
                    offset: 0,
                })
            };
            sizes.extend(dynamic(memref.sizes, Quantity::Size));
            layouts.extend(dynamic(vec![strided.offset], Quantity::Offset));
            layouts
                .extend(dynamic(strided.strides, Quantity::Stride).filter(|_| !strided.is_implied));
        }
        sizes.append(&mut layouts);
        Ok(sizes)
    }

    /// Gives every argument of the entry block its view or its value.
    pub(super) fn bind_parameters(&mut self, function: Op<'c>, entry: Block<'c>) -> Result<()> {
        let (parameters, declared) =
            (self.parameters(function)?, Vec::from_iter(entry.arguments()));
        let attributions =
            Vec::from_iter(attributions(function).map(|(value, _)| (value, value.ty())));
        let words = self.shape_words(parameters.iter())?;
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

    /// A push constant in a Vulkan kernel, and otherwise a further parameter.
    fn shape_word(&mut self, function: Op<'c>, entry: Block<'c>, number: usize) -> Int<'c> {
        let word = self.emit.word;
        let Some(block) = self.variables.push_constants.get(&function) else {
            return word.of(entry.add_argument(word.ty, function.location()));
        };
        let (pointer, member) =
            (block.pointer.clone(), word.known((block.argument_count + number) as i64));
        let operands = [self.base_pointer(&pointer, 0), self.emit.value(member)];
        let ty = self
            .context
            .mlir_type(&spirv::Type::from(Scalar::I32).pointer(StorageClass::PushConstant));
        word.of(self.emit.op(
            "spirv.Load",
            &[self.emit.op("spirv.AccessChain", &operands, ty)],
            word.ty,
        ))
    }

    /// A kernel that reads none of its push constants has none.
    pub(super) fn drop_unused_push_constants(&mut self, functions: &[Op<'c>]) {
        let ops = functions.iter().flat_map(|function| function.walk());
        let used: rustc_hash::FxHashSet<_> = ops.filter_map(|op| op.string("variable")).collect();
        for (_, block) in self.variables.push_constants.drain() {
            if block.argument_count == 0
                && block.global.string("sym_name").is_none_or(|name| !used.contains(&name))
            {
                self.entry_points[block.entry_point].push_constants = Default::default();
                block.global.erase();
            }
        }
    }
}
