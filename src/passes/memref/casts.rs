//! The `unrealized_conversion_cast`s between lowered ops and the rest of the program.

use rustc_hash::FxHashMap;

use crate::mlir::{Builder, Location, NewOp, Op, Place, Type, Value, ops};

const CAST: &str = ops::builtin::UNREALIZED_CONVERSION_CAST;

pub struct Casts<'c> {
    builder: Builder<'c>,
    /// The one cast of each value to its SPIR-V type.
    forward: FxHashMap<Value<'c>, Value<'c>>,
    /// Casts that may end up with no users.
    provisional: Vec<Op<'c>>,
}

impl<'c> Casts<'c> {
    pub fn new(builder: Builder<'c>) -> Self {
        Self { builder, forward: FxHashMap::default(), provisional: Vec::new() }
    }

    /// `value` as `ty`, which must be the same each time for one value.
    pub fn convert(&mut self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if let Some(&cast) = self.forward.get(&value) {
            return cast;
        }
        if value.ty() == ty {
            return value;
        }
        if let Some(source) =
            cast_source(value).filter(|&source| source.ty() == ty && lasts(source))
        {
            return source;
        }
        let cast = self.cast(value, ty, value.location(), Place::after_definition(value)).result();
        self.forward.insert(value, cast);
        cast
    }

    /// Makes the users of `op`'s result use `new`, cast back if its type differs.
    /// Those that are lowered later see through that cast.
    pub fn replace(&mut self, op: Op<'c>, new: Value<'c>) {
        let old = op.result();
        // There is one if a user, in a block that is listed earlier, has been lowered already.
        let early = self.forward.remove(&old).filter(|early| early.ty() == new.ty());
        if old.ty() == new.ty() {
            old.replace_with(new);
        } else if old.is_used() {
            let back = self.cast(new, old.ty(), op.location(), Place::Before(op));
            old.replace_with(back.result());
            self.provisional.push(back);
        }
        if let Some(early) = early {
            early.replace_with(new);
            self.provisional.extend(early.defining_op());
        }
    }

    /// Also forgets the casts that are left.
    pub fn erase_unused(&mut self) {
        self.forward = FxHashMap::default();
        // Each may be the last user of one that came before it.
        for op in self.provisional.drain(..).rev() {
            if !op.result().is_used() {
                self.builder.erase(op);
            }
        }
    }

    fn cast(&self, value: Value<'c>, ty: Type<'c>, at: Location<'c>, place: Place<'c>) -> Op<'c> {
        self.builder.insert(NewOp::new(CAST, &[value]).result(ty), at, place)
    }
}

/// What `value` is a cast of.
pub fn cast_source(value: Value) -> Option<Value> {
    let op = value.defining_op().filter(|op| op.name() == CAST)?;
    (op.operand_count() == 1 && op.results().count() == 1).then(|| op.operand(0))
}

/// Whether `value` will outlive the pass, so that the emitter may remember it.
fn lasts(value: Value) -> bool {
    value.defining_op().is_none_or(|op| !op.name().starts_with("memref."))
}
