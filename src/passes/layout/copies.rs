//! Moves a value from one layout to another, member by member.

use rustc_hash::FxHashMap;

use super::retyper::Retyper;
use crate::mlir::{Failure, NewOp, Op, Place, Type, Value, ops};
use crate::passes::emitter::Emitter;
use crate::spirv::{self, Definitions, StorageClass};

/// How many members one copy may move. An instruction has at most this many words.
const MAX_COPIED_MEMBERS: u64 = 65_532;

#[derive(Clone, Copy)]
pub struct Conversion<'c> {
    pub from: Type<'c>,
    pub to: Type<'c>,
}

/// Why a conversion cannot be made.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Pointer,
    Size,
}

impl Obstacle {
    /// `is_shared` if `op` joins two pointers, rather than wanting one as it was.
    pub fn report(self, op: Op, is_shared: bool) -> Failure {
        let cause = match self {
            Self::Pointer if is_shared => {
                "cannot take a pointer into a laid-out buffer: it is shared with a pointer to \
                 another layout, or to a Block; give each its own function or variable"
            }
            Self::Pointer => {
                "cannot take a pointer into a laid-out buffer: keep it out of composites and buffers"
            }
            Self::Size => &format!(
                "moves a value between two layouts, which would copy more than the limit of \
                 {MAX_COPIED_MEMBERS} members; move its parts in a loop"
            ),
        };
        op.fail(format_args!("'{}' op {cause}", op.name()))
    }
}

/// The copies that are to be made once every value has its new type.
#[derive(Default)]
pub struct Copies<'c> {
    results: Vec<(Value<'c>, Conversion<'c>)>,
    operands: Vec<(Op<'c>, usize, Conversion<'c>)>,
    /// The operands that get a second constant, made like this op but of this type.
    twins: Vec<(Op<'c>, usize, Op<'c>, Type<'c>)>,
    splits: Vec<(Op<'c>, Conversion<'c>)>,
}

type Planned = Result<(), Obstacle>;

impl<'c> Copies<'c> {
    pub fn convert_result(
        &mut self,
        result: Value<'c>,
        conversion: Conversion<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Planned {
        conversion.check(retyper).map(|()| self.results.push((result, conversion)))
    }

    pub fn convert_operand(
        &mut self,
        op: Op<'c>,
        number: usize,
        conversion: Conversion<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Planned {
        let checked = conversion.check(retyper);
        // An initializer must stay a constant.
        match retypable_source(op.operand(number))
            .filter(|_| checked.is_err() || op.name() == ops::spirv::VARIABLE)
        {
            Some(source) => self.twins.push((op, number, source, conversion.to)),
            None => checked.map(|()| self.operands.push((op, number, conversion)))?,
        }
        Ok(())
    }

    /// For a `CopyMemory`, whose two sides may no longer agree.
    pub fn split(
        &mut self,
        op: Op<'c>,
        conversion: Conversion<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Planned {
        conversion.check(retyper)?;
        self.splits.extend((conversion.from != conversion.to).then_some((op, conversion)));
        Ok(())
    }

    pub fn apply(self, retyper: &mut Retyper<'_, 'c>) {
        let context = retyper.context;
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
        for (op, number, source, ty) in self.twins {
            let twin = source.clone_to(Place::After(source)).result();
            twin.set_type(ty);
            op.set_operand(number, twin);
        }
        for (op, conversion) in self.splits {
            split_copy(op, conversion, retyper);
            context.builder.erase(op);
        }
    }
}

/// The op that makes `value`, if it can as well make it in any other layout.
fn retypable_source(value: Value) -> Option<Op> {
    value.defining_op().filter(|op| matches!(op.name(), ops::spirv::CONSTANT | ops::spirv::UNDEF))
}

impl<'c> Conversion<'c> {
    fn check(self, retyper: &mut Retyper<'_, 'c>) -> Planned {
        let (from, to) = (retyper.read(self.from), retyper.read(self.to));
        match copied_members(&from, &to, &retyper.definitions, 0)? {
            0..=MAX_COPIED_MEMBERS => Ok(()),
            _ => Err(Obstacle::Size),
        }
    }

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

fn copied_members(
    from: &spirv::Type,
    to: &spirv::Type,
    definitions: &Definitions,
    depth: usize,
) -> Result<u64, Obstacle> {
    use spirv::Type::{Array, Pointer, Struct};
    let with_parts =
        |from, to| Ok(copied_members(from, to, definitions, depth + 1)?.saturating_add(1));
    match (definitions.resolve(from), definitions.resolve(to)) {
        _ if from == to => Ok(0),
        // A struct that contains itself.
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
        // An address can be cast, which is right if only the Block decoration differs.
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

/// Puts a load, a conversion and a store before `copy`.
fn split_copy<'c>(copy: Op<'c>, conversion: Conversion<'c>, retyper: &mut Retyper<'_, 'c>) {
    let hints = |prefix: &str| {
        let given = |name| Some((name, copy.attribute(&format!("{prefix}{name}"))?));
        Vec::from_iter(["memory_access", "alignment"].into_iter().filter_map(given))
    };
    // A lone memory operand stands for both sides.
    let read = hints(if copy.attribute("source_memory_access").is_some() { "source_" } else { "" });
    let (emit, source) = (Emitter::new(retyper.context, copy), [copy.operand(1)]);
    let load = NewOp::new(ops::spirv::LOAD, &source).attributes(&read).result(conversion.from);
    let value = conversion.emit(emit.insert(load).result(), &emit, retyper);
    emit.insert(NewOp::new(ops::spirv::STORE, &[copy.operand(0), value]).attributes(&hints("")));
}
