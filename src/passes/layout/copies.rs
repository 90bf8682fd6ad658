//! Converts a value from one layout to another.
//!
//! Two structs that differ only in their offsets are different types, so a value that moves between
//! them is taken apart and put together again:
//!
//! ```text
//! %x = spirv.CompositeExtract %value[0] : array<2 x f32, stride=4>
//! %y = spirv.CompositeExtract %value[1] : array<2 x f32, stride=4>
//! %copy = spirv.CompositeConstruct %x, %y : array<2 x f32>
//! ```
//!
//! `OpCopyLogical` would do that in one instruction, but it needs SPIR-V 1.4 and the dialect has no
//! op for it. The solver plans every copy before any is emitted, so that a copy that cannot be made
//! leaves the module unchanged.

use rustc_hash::FxHashMap;

use super::retyper::Retyper;
use crate::blocks::DefaultLengths;
use crate::mlir::{Failure, NewOp, Op, Place, Type, Value, ops};
use crate::passes::emitter::Emitter;
use crate::spirv::words::MAX_CONSTITUENTS;
use crate::spirv::{self, StorageClass};

/// The most members, at all depths, that one copy may move. It is the most operands that an
/// `OpCompositeConstruct` has room for.
const MAX_COPIED_MEMBERS: u64 = MAX_CONSTITUENTS as u64;

/// Two types that differ only in layout.
#[derive(Clone, Copy)]
pub struct Conversion<'c> {
    pub from: Type<'c>,
    pub to: Type<'c>,
}

/// Why a conversion cannot be made.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// The value is or holds a pointer, and the memory behind that cannot change its layout.
    Pointer,
    /// The value has too many members, or an unknown number.
    Size,
    /// The value is or holds an array whose length the application can specialize.
    SpecializedLength,
}

impl Obstacle {
    /// Reports the obstacle at `op`. If `is_merged`, the op requires two pointers to have one type;
    /// otherwise it requires one pointer to keep its old type.
    pub fn report(self, op: Op, is_merged: bool) -> Failure {
        let name = op.name();
        op.fail(match self {
            Self::Pointer if is_merged => unsupported!(
                "'{name}' op cannot take a pointer into a laid-out buffer: it is shared with a \
                 pointer to another layout, or to a Block; give each its own function or variable"
            ),
            Self::Pointer => unsupported!(
                "'{name}' op cannot take a pointer into a laid-out buffer: keep it out of \
                 composites and buffers"
            ),
            Self::SpecializedLength => unsupported!(
                "'{name}' op moves an array of specialized length between two layouts; move its \
                 elements in a loop, or {}",
                DefaultLengths::REMEDY
            ),
            Self::Size => over_limit!(
                "'{name}' op moves a value between two layouts, which would copy more than the \
                 limit of {MAX_COPIED_MEMBERS} members; move its parts in a loop"
            ),
        })
    }
}

/// The copies that are to be made once every value has its new type.
#[derive(Default)]
pub struct Copies<'c> {
    /// The results to convert right after their ops.
    results: Vec<(Value<'c>, Conversion<'c>)>,
    /// The operands to convert right before their ops, by op and operand number.
    operands: Vec<(Op<'c>, usize, Conversion<'c>)>,
    /// The operands that get a clone of a constant in place of a copy: the user, the operand
    /// number, the constant, and the type of its clone.
    constants: Vec<(Op<'c>, usize, Op<'c>, Type<'c>)>,
    /// The `spirv.CopyMemory` ops whose two sides have different layouts.
    memory_copies: Vec<(Op<'c>, Conversion<'c>)>,
}

impl<'c> Copies<'c> {
    /// Plans to give `result` the type `conversion.from`, and its users a copy.
    pub fn convert_result(
        &mut self,
        result: Value<'c>,
        conversion: Conversion<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Result<(), Obstacle> {
        conversion.check(retyper).map(|()| self.results.push((result, conversion)))
    }

    /// Plans to replace the operand `number` of `op` with a copy.
    pub fn convert_operand(
        &mut self,
        op: Op<'c>,
        number: usize,
        conversion: Conversion<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Result<(), Obstacle> {
        let checked = conversion.check(retyper);
        // A constant is cloned if it cannot be copied, or if it is an initializer, which must
        // remain a constant.
        match retypable_source(op.operand(number))
            .filter(|_| checked.is_err() || op.name() == ops::spirv::VARIABLE)
        {
            Some(source) => self.constants.push((op, number, source, conversion.to)),
            None => checked.map(|()| self.operands.push((op, number, conversion)))?,
        }
        Ok(())
    }

    /// Plans to replace a `spirv.CopyMemory` with a load, a conversion and a store, if its two
    /// sides no longer agree.
    pub fn split_memory_copy(
        &mut self,
        op: Op<'c>,
        conversion: Conversion<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Result<(), Obstacle> {
        conversion.check(retyper)?;
        self.memory_copies.extend((conversion.from != conversion.to).then_some((op, conversion)));
        Ok(())
    }

    /// Emits the planned copies. Every site must have its new type.
    pub fn apply(self, retyper: &mut Retyper<'_, 'c>) {
        let context = retyper.context;
        // A value that is converted and then converted back is taken from before its first copy.
        let mut originals = FxHashMap::default();
        for (result, conversion) in self.results {
            let next =
                result.defining_op().and_then(Op::next).expect("a block ends in a terminator");
            let users = result.uses();
            result.set_type(conversion.from);
            let copy = conversion.emit(result, &Emitter::new(context, next), retyper);
            users.into_iter().for_each(|(user, number)| user.set_operand(number, copy));
            originals.insert((copy, conversion.from), result);
        }
        for (op, number, conversion) in self.operands {
            let (value, emit) = (op.operand(number), Emitter::new(context, op));
            let original = originals.get(&(value, conversion.to)).copied();
            op.set_operand(
                number,
                original.unwrap_or_else(|| conversion.emit(value, &emit, retyper)),
            );
        }
        for (op, number, source, ty) in self.constants {
            let clone = source.clone_to(Place::After(source)).result();
            clone.set_type(ty);
            op.set_operand(number, clone);
        }
        for (op, conversion) in self.memory_copies {
            emit_load_and_store(op, conversion, retyper);
            context.builder.erase(op);
        }
    }
}

/// Returns the op that defines `value` if it is a constant or an undef. Such an op has no operands,
/// so a clone of it can simply be given a type of another layout.
fn retypable_source(value: Value) -> Option<Op> {
    value.defining_op().filter(|op| matches!(op.name(), ops::spirv::CONSTANT | ops::spirv::UNDEF))
}

impl<'c> Conversion<'c> {
    /// Succeeds if the conversion can be emitted.
    fn check(self, retyper: &mut Retyper<'_, 'c>) -> Result<(), Obstacle> {
        let (from, to) = (retyper.read(self.from), retyper.read(self.to));
        match copied_members(&from, &to, retyper, 0)? {
            0..=MAX_COPIED_MEMBERS => Ok(()),
            _ => Err(Obstacle::Size),
        }
    }

    /// Emits the conversion of `value`, and returns the result.
    fn emit(
        self,
        value: Value<'c>,
        emit: &Emitter<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Value<'c> {
        let whole = retyper.read(self.from);
        let count = match retyper.definitions.resolve(&whole) {
            _ if self.from == self.to => return value,
            spirv::Type::Struct(body) => body.members.len() as u32,
            spirv::Type::Array { length, .. } => length.unwrap_or(0),
            // The only other type that `check` accepts is a device address.
            _ => return emit.op(ops::spirv::BITCAST, &[value], self.to),
        };
        let members = (0..count).map(|number| {
            let [from, to] = [self.from, self.to].map(|whole| retyper.part(whole, &[Some(number)]));
            let member = emit.extract(retyper.context, value, number as usize, from);
            Self { from, to }.emit(member, emit, retyper)
        });
        emit.op(ops::spirv::COMPOSITE_CONSTRUCT, &Vec::from_iter(members), self.to)
    }
}

/// Returns how many members a conversion extracts, at all depths.
fn copied_members(
    from: &spirv::Type,
    to: &spirv::Type,
    retyper: &Retyper,
    depth: usize,
) -> Result<u64, Obstacle> {
    use spirv::Type::{Array, Pointer, Struct};
    let definitions = &retyper.definitions;
    let with_parts = |from, to| Ok(copied_members(from, to, retyper, depth + 1)?.saturating_add(1));
    match (definitions.resolve(from), definitions.resolve(to)) {
        _ if from == to => Ok(0),
        _ if retyper.defaults.is_specialized(from) => Err(Obstacle::SpecializedLength),
        // Only a struct that contains itself is this deep.
        _ if depth > spirv::MAX_TYPE_DEPTH => Err(Obstacle::Size),
        (Struct(from), Struct(to)) => {
            let mut pairs = from.members.iter().zip(&to.members);
            pairs.try_fold(0_u64, |sum, (from, to)| {
                Ok(sum.saturating_add(with_parts(&from.ty, &to.ty)?))
            })
        }
        (Array { element: from, length: Some(length), .. }, Array { element: to, .. }) => {
            Ok(with_parts(from, to)?.saturating_mul((*length).into()))
        }
        // A device address can be cast, which is right if its pointees differ only in their `Block`
        // decoration.
        (Pointer(from, StorageClass::PhysicalStorageBuffer), Pointer(to, _)) => {
            match (definitions.resolve(from), definitions.resolve(to)) {
                (Struct(from), Struct(to)) if from.members == to.members => Ok(0),
                _ => Err(Obstacle::Pointer),
            }
        }
        (Pointer(..), _) => Err(Obstacle::Pointer),
        _ => Err(Obstacle::Size),
    }
}

/// Emits a load, a conversion and a store that do what the `spirv.CopyMemory` `copy` does.
fn emit_load_and_store<'c>(
    copy: Op<'c>,
    conversion: Conversion<'c>,
    retyper: &mut Retyper<'_, 'c>,
) {
    let memory_operands = |prefix: &str| {
        let attribute = |name| Some((name, copy.attribute(&format!("{prefix}{name}"))?));
        Vec::from_iter(["memory_access", "alignment"].into_iter().filter_map(attribute))
    };
    // A single set of memory operands applies to both pointers.
    let read = memory_operands(if copy.attribute("source_memory_access").is_some() {
        "source_"
    } else {
        ""
    });
    let (emit, source) = (Emitter::new(retyper.context, copy), [copy.operand(1)]);
    let load = NewOp::new(ops::spirv::LOAD, &source).attributes(&read).result(conversion.from);
    let value = conversion.emit(emit.insert(load).result(), &emit, retyper);
    emit.insert(
        NewOp::new(ops::spirv::STORE, &[copy.operand(0), value]).attributes(&memory_operands("")),
    );
}
