//! Places the `unrealized_conversion_cast`s between lowered ops and the rest of the program.
//!
//! This pass converts only memref ops, so a new op may need an operand that still has its old type,
//! and an old op may use a result that now has a new one. A cast bridges each gap until later
//! passes convert the other side. Between two lowered ops no cast is left:
//!
//! ```text
//! %m = memref.alloca()              %p = spirv.Variable
//! memref.store %x, %m[%i]      =>   %n = cast %i : index to i32
//!                                   spirv.Store (spirv.AccessChain %p[0, %n]), %x
//! "other.op"(%m)                    "other.op"(cast %p to memref)
//! ```

use rustc_hash::FxHashMap;

use crate::mlir::{Builder, Location, NewOp, Op, Place, Type, Value, ops};

const CAST: &str = ops::builtin::UNREALIZED_CONVERSION_CAST;

/// Creates casts, at most one for each value, and erases those that turn out to be needless.
pub struct Casts<'c> {
    builder: Builder<'c>,
    /// The cast of each value to its SPIR-V type.
    forward: FxHashMap<Value<'c>, Value<'c>>,
    /// The casts that may end up with no users, in the order of their creation.
    provisional: Vec<Op<'c>>,
}

impl<'c> Casts<'c> {
    pub fn new(builder: Builder<'c>) -> Self {
        Self { builder, forward: FxHashMap::default(), provisional: Vec::new() }
    }

    /// Returns `value` as the type `ty`, which must be the same in every call for one value.
    ///
    /// A new cast goes right after the definition, where it dominates every later use.
    pub fn convert(&mut self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if let Some(&cast) = self.forward.get(&value) {
            return cast;
        }
        if value.ty() == ty {
            return value;
        }
        if let Some(source) =
            cast_source(value).filter(|&source| source.ty() == ty && !is_memref_result(source))
        {
            return source;
        }
        let cast = self.cast(value, ty, value.location(), Place::after_definition(value)).result();
        self.forward.insert(value, cast);
        cast
    }

    /// Makes the users of `op`'s result use `new`, through a cast back to the old type if that
    /// differs. A user that is lowered later looks through that cast.
    pub fn replace(&mut self, op: Op<'c>, new: Value<'c>) {
        let old = op.result();
        let (old_type, new_type) = (old.ty(), new.ty());
        // The old result has a cast already if one of its users came earlier in the worklist, which
        // happens when blocks are not listed in dominance order.
        let early = self.forward.remove(&old).filter(|early| early.ty() == new_type);
        if old_type == new_type {
            old.replace_with(new);
        } else if old.is_used() {
            let back = self.cast(new, old_type, op.location(), Place::Before(op));
            old.replace_with(back.result());
            self.provisional.push(back);
        }
        if let Some(early) = early {
            early.replace_with(new);
            self.provisional.extend(early.defining_op());
        }
    }

    /// Erases the casts that have no users, and forgets the others.
    pub fn erase_unused(&mut self) {
        /// Clearing takes time in proportion to capacity, so do not keep a large table.
        const KEPT_CAPACITY: usize = 1024;

        self.forward.clear();
        self.forward.shrink_to(KEPT_CAPACITY);
        // A cast may be the last user of an earlier one, so they are erased in reverse.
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

/// Returns the value that `value` is a one-to-one cast of.
pub fn cast_source(value: Value) -> Option<Value> {
    let op = value.defining_op().filter(|op| op.name() == CAST)?;
    (op.operand_count() == 1 && op.results().count() == 1).then(|| op.operand(0))
}

/// Whether a memref op defines `value`, so that this pass may yet replace it.
fn is_memref_result(value: Value) -> bool {
    value.defining_op().is_some_and(|op| op.name().starts_with("memref."))
}
