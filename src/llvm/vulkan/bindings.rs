//! Finds where each resource is bound, and which resource each global variable holds.
//!
//! Clang makes a resource's handle in a constructor and stores it in a global variable, from which
//! the shader loads it. SPIR-V cannot store a handle. So this analysis traces each such load back
//! to the call that made the handle, and the load is translated as if it were that call:
//!
//! ```text
//! %h = call @llvm.spv.resource.handlefrombinding(i32 0, i32 3, ...)
//! store %h, ptr @buffer            ; no code
//! %g = load ptr @buffer            ; the resource at set 0, binding 3
//! ```
//!
//! It also numbers the bindings that the source leaves implicit. [`super::resources`] then declares
//! the variables.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{intrinsic_name, is_pointer_cast};
use super::types::{holds, holds_reference, is_resource};
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Global, Instruction, Module, Operation, Type, Value, ValueKind};

/// How many variables a handle is traced through, and how many casts and `getelementptr`s a pointer
/// is traced through.
const MAX_HOPS: usize = 16;

/// A resource's binding number, as the source gives it.
#[derive(Clone, Copy, PartialEq)]
pub enum BindingNumber {
    Given(u32),
    /// The resource takes the lowest free number. The operand is its rank among the resources that
    /// do so, and lower ranks choose first.
    Implicit(u32),
}

/// The arguments of a call that makes a handle.
#[derive(Clone, Copy, PartialEq)]
pub struct Handle<'m> {
    pub ty: Type<'m>,
    pub set: u32,
    pub number: BindingNumber,
    /// The length of the array of resources at this binding, or None if that is not fixed.
    pub length: Option<u32>,
    /// Which resource of that array it is.
    pub index: Value<'m>,
    pub is_non_uniform: bool,
    pub name: &'m [u8],
    /// Whether it is the counter that goes with a structured buffer.
    pub is_counter: bool,
}

/// A global variable, and a byte offset into it.
pub type GlobalPlace<'m> = (Global<'m>, u64);

/// A handle that a `memcpy` takes from a global variable.
pub struct CopiedHandle<'m> {
    /// How many bytes into the copy it is.
    pub offset: u64,
    pub source: GlobalPlace<'m>,
    /// The handle that was stored there.
    pub value: Value<'m>,
}

/// What the whole module says about its resources.
pub struct Bindings<'m> {
    module: &'m Module,
    /// The handles that are stored in each place.
    stored: FxHashMap<GlobalPlace<'m>, Vec<Value<'m>>>,
    /// What each place has been found to hold.
    traced: RefCell<FxHashMap<GlobalPlace<'m>, Handle<'m>>>,
    /// The number of each implicit binding, by its set and rank.
    implicit: FxHashMap<(u32, u32), u32>,
    /// For each global that `!hlsl.cbs` lists as a member of a constant buffer: the global that
    /// holds the buffer's handle, and the member's number.
    pub constants: FxHashMap<Global<'m>, (Global<'m>, usize)>,
    /// Whether the module uses `NonUniformResourceIndex`. Its result can reach an index through
    /// memory and calls, so then every index that is not constant is taken to be non-uniform.
    has_non_uniform: bool,
}

fn untraceable() -> Error {
    unsupported!("a shader cannot tell which variable or resource this comes from")
}

fn makes_handle(call: Instruction) -> bool {
    intrinsic_name(call).is_some_and(|name| name.contains("handlefrom"))
}

impl<'m> Bindings<'m> {
    pub fn new(module: &'m Module) -> Self {
        let declared = module.functions().filter(|function| !function.has_body());
        let calls = Vec::from_iter(
            declared
                .filter(|it| it.name().contains(".spv.resource."))
                .flat_map(|it| it.value().users()),
        );
        let mut bindings = Self {
            module,
            stored: FxHashMap::default(),
            traced: RefCell::default(),
            implicit: FxHashMap::default(),
            constants: FxHashMap::default(),
            has_non_uniform: calls
                .iter()
                .any(|&it| intrinsic_name(it) == Some("resource.nonuniformindex")),
        };
        bindings.find_stores();
        for node in module.metadata_with_gaps(c"hlsl.cbs") {
            let mut globals = node.into_iter().map(|it| it?.as_global());
            if let Some(Some(buffer)) = globals.next() {
                bindings
                    .constants
                    .extend(globals.enumerate().filter_map(|(at, it)| Some((it?, (buffer, at)))));
            }
        }
        let handles = calls
            .into_iter()
            .filter(|&it| makes_handle(it))
            .filter_map(|it| bindings.handle(it.value()).ok());
        bindings.number_implicit_bindings(handles.collect());
        bindings
    }

    /// Records every store of a handle to a constant place in a global variable.
    fn find_stores(&mut self) {
        let holders = self.module.globals().filter(|it| holds_reference(it.content_type()));
        let mut pointers = Vec::from_iter(holders.map(Global::value));
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                let (operation, first) = (user.operation(), user.operand(0));
                if operation == Operation::LLVMGetElementPtr || is_pointer_cast(user) {
                    pointers.push(user.value());
                } else if operation == Operation::LLVMStore
                    && is_resource(first.ty())
                    && let (ValueKind::Local, Some(place)) =
                        (first.kind(), self.global_place(pointer))
                {
                    self.stored.entry(place).or_default().push(first);
                }
            }
        }
    }

    /// Gives the implicit bindings of each set the lowest numbers that no explicit one has.
    fn number_implicit_bindings(&mut self, handles: Vec<Handle>) {
        let (mut taken, mut waiting) = (FxHashSet::default(), Vec::new());
        for handle in handles {
            match handle.number {
                BindingNumber::Given(number) => _ = taken.insert((handle.set, number)),
                BindingNumber::Implicit(order) => waiting.push((handle.set, order)),
            }
        }
        waiting.sort_unstable();
        waiting.dedup();
        for in_set in waiting.chunk_by(|a, b| a.0 == b.0) {
            let free = (0..).filter(|&number| !taken.contains(&(in_set[0].0, number)));
            self.implicit.extend(in_set.iter().copied().zip(free));
        }
    }

    /// Returns the binding number of a handle's resource.
    pub fn number(&self, handle: &Handle) -> Result<u32> {
        match handle.number {
            BindingNumber::Given(number) => Ok(number),
            BindingNumber::Implicit(order) => {
                self.implicit.get(&(handle.set, order)).copied().ok_or_else(untraceable)
            }
        }
    }

    /// Returns whether a pointer leads to a constant place in a global that holds handles.
    pub fn points_at_handles(&self, pointer: Value<'m>) -> bool {
        self.global_place(pointer).is_some_and(|(global, _)| holds_reference(global.content_type()))
    }

    /// Returns whether an access to a `ty` is to a handle at a constant place in a global.
    pub fn is_global_handle(&self, ty: Type, pointer: Value<'m>) -> bool {
        is_resource(ty) && self.global_place(pointer).is_some()
    }

    /// Returns the place that a pointer leads to, if that is at a constant offset in a global.
    /// Returns None too if the pointer is derived in more than [`MAX_HOPS`] steps.
    fn global_place(&self, mut pointer: Value<'m>) -> Option<GlobalPlace<'m>> {
        let mut offset = 0_u64;
        for _ in 0..MAX_HOPS {
            let Some(step) = pointer.as_instruction() else { break };
            if step.operation() == Operation::LLVMGetElementPtr {
                for (index, scale, fixed) in self.module.strides(step) {
                    offset = offset
                        .wrapping_add((index.signed()? as u64).wrapping_mul(scale))
                        .wrapping_add(fixed);
                }
            } else if !is_pointer_cast(step) {
                return None;
            }
            pointer = step.operand(0);
        }
        Some((pointer.as_global()?, offset))
    }

    /// Returns the handles that a call copies, if it is a `memcpy` or `memmove` of a constant size,
    /// from a constant place in a global that holds only handles.
    pub fn copied_handles(&self, call: Instruction<'m>) -> Option<Vec<CopiedHandle<'m>>> {
        let name = call.callee()?.name();
        (name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove")).then_some(())?;
        let ((global, start), size) =
            (self.global_place(call.operand(1))?, call.operand(2).bits()?);
        let is_data = |it: Type| !(is_resource(it) || it.is_array() || it.is_struct());
        let ty = global.content_type();
        (holds_reference(ty) && !holds(ty, is_data)).then_some(())?;
        let inside = self.stored.iter().filter_map(|(&place, values)| {
            let at = place.1.checked_sub(start).filter(|&at| place.0 == global && at < size)?;
            Some(CopiedHandle { offset: at, source: place, value: values[0] })
        });
        let mut all = Vec::from_iter(inside);
        all.sort_by_key(|it| it.offset);
        Some(all)
    }

    /// Traces a handle back to the call that made it.
    pub fn handle(&self, value: Value<'m>) -> Result<Handle<'m>> {
        self.trace(value, MAX_HOPS)
    }

    /// Traces the handle that is stored at a place back to the call that made it.
    pub fn stored_in(&self, place: GlobalPlace<'m>) -> Result<Handle<'m>> {
        self.trace_place(place, MAX_HOPS)
    }

    fn trace(&self, value: Value<'m>, hops: usize) -> Result<Handle<'m>> {
        let definition = value
            .as_instruction()
            .filter(|_| hops > 0 && is_resource(value.ty()))
            .ok_or_else(untraceable)?;
        match definition.operation() {
            Operation::LLVMLoad => {
                let handle = self.trace_place(
                    self.global_place(definition.operand(0)).ok_or_else(untraceable)?,
                    hops,
                )?;
                Some(handle).filter(|it| it.ty == value.ty()).ok_or_else(untraceable)
            }
            _ if makes_handle(definition) => self.read_call(definition, hops),
            _ => Err(untraceable()),
        }
    }

    /// Traces what is stored at a place. The handle is made anew wherever it is loaded, so every
    /// store must be of the same resource, with a constant index.
    fn trace_place(&self, place: GlobalPlace<'m>, hops: usize) -> Result<Handle<'m>> {
        if let Some(&known) = self.traced.borrow().get(&place) {
            return Ok(known);
        }
        let name = String::from_utf8_lossy(place.0.value().name());
        let Some((&first, others)) = self.stored.get(&place).and_then(|all| all.split_first())
        else {
            return Err(invalid!("no resource is ever bound to @{name}"));
        };
        let first = self.trace(first, hops - 1)?;
        // The other stores are traced only a short way, because each may lead to many more.
        let is_same =
            |&other: &Value<'m>| self.trace(other, hops.min(3) - 1).is_ok_and(|it| it == first);
        if first.index.bits().is_none() || !others.iter().all(is_same) {
            return Err(unsupported!(
                "@{name} holds different resources at different times; keep them in a function's variables"
            ));
        }
        self.traced.borrow_mut().insert(place, first);
        Ok(first)
    }

    /// Reads a call of one of the `handlefrom` intrinsics. `flag` is the `i1` that LLVM 21 has.
    fn read_call(&self, call: Instruction<'m>, hops: usize) -> Result<Handle<'m>> {
        let (kind, arguments) =
            (intrinsic_name(call).unwrap_or_default(), Vec::from_iter(call.arguments()));
        let constant = |value: Value| {
            value
                .word()
                .ok_or_else(|| invalid!("a resource's set, binding and range must be constants"))
        };
        // The implicit forms take a rank and then a set, and the others a set and then a number.
        let binding = |first, second| -> Result<_> {
            let [first, second] = [constant(first)?, constant(second)?];
            Ok(if kind.contains("implicit") {
                (second, BindingNumber::Implicit(first))
            } else {
                (first, BindingNumber::Given(second))
            })
        };
        let ty = call.value().ty();
        match arguments[..] {
            [buffer, first, second] if kind.contains("counter") => {
                let (set, number) = binding(first, second)?;
                Ok(Handle { ty, set, number, is_counter: true, ..self.trace(buffer, hops - 1)? })
            }
            [first, second, range, index, ref flag @ .., name]
                if flag.len() < 2 && index.ty() == range.ty() =>
            {
                let (set, number) = binding(first, second)?;
                // A range of 0 or -1 stands for an array with no fixed length.
                let length = Some(constant(range)?).filter(|&it| it != 0 && it != u32::MAX);
                let is_marked = flag.iter().any(|it| it.bits() != Some(0));
                let is_non_uniform = is_marked || self.has_non_uniform && index.bits().is_none();
                let name = self
                    .global_place(name)
                    .and_then(|it| it.0.initializer())
                    .map_or(&[][..], Value::c_string);
                Ok(Handle {
                    ty,
                    set,
                    number,
                    length,
                    index,
                    is_non_uniform,
                    name,
                    is_counter: false,
                })
            }
            _ => Err(invalid!("it does not have the arguments of llvm.spv.{kind}")),
        }
    }
}
