//! The `unrealized_conversion_cast`s between lowered ops and the rest of the program.

use rustc_hash::FxHashMap;

use crate::mlir::{Context, Graveyard, Location, Op, Place, Type, Value};

const CAST: &str = "builtin.unrealized_conversion_cast";

pub struct Casts<'s, 'c> {
    context: &'s Context<'c>,
    /// The one cast of each value to its SPIR-V type.
    forward: FxHashMap<Value<'c>, Value<'c>>,
    backward: Vec<Op<'c>>,
}

impl<'s, 'c> Casts<'s, 'c> {
    pub fn new(context: &'s Context<'c>) -> Self {
        Self { context, forward: FxHashMap::default(), backward: Vec::new() }
    }

    /// `value` as `ty`, which must be the same each time for one value.
    pub fn convert(&mut self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if let Some(&cast) = self.forward.get(&value) {
            return cast;
        }
        if value.ty() == ty {
            return value;
        }
        if let Some(source) = cast_source(value).filter(|source| source.ty() == ty) {
            return source;
        }
        let cast = self.cast(value, ty, value.location(), Place::after_definition(value));
        self.forward.insert(value, cast.result());
        cast.result()
    }

    /// Makes the users of `op`'s result use `new`, cast back if its type differs.
    /// Those that are lowered later see through that cast.
    pub fn replace(&mut self, op: Op<'c>, new: Value<'c>, graveyard: &mut Graveyard<'c>) {
        let old = op.result();
        if old.ty() == new.ty() {
            return old.replace_with(new);
        }
        // A user in a block that is listed earlier has been lowered already.
        if let Some(cast) = self.forward.remove(&old).filter(|cast| cast.ty() == new.ty())
            && cast != new
            && let Some(cast_op) = cast.defining_op()
        {
            cast.replace_with(new);
            graveyard.bury(cast_op);
        }
        if old.is_used() {
            let back = self.cast(new, old.ty(), op.location(), Place::Before(op));
            old.replace_with(back.result());
            self.backward.push(back);
        }
    }

    /// The casts that [`Self::replace`] made, in order.
    pub fn into_cast_backs(self) -> impl DoubleEndedIterator<Item = Op<'c>> {
        self.backward.into_iter()
    }

    fn cast(&self, value: Value<'c>, ty: Type<'c>, at: Location<'c>, place: Place<'c>) -> Op<'c> {
        self.context.op(CAST, at).operands(&[value]).result(ty).insert(place)
    }
}

/// What `value` is a cast of.
pub fn cast_source(value: Value) -> Option<Value> {
    let op = value.defining_op().filter(|op| op.name() == CAST)?;
    (op.operand_count() == 1 && op.results().count() == 1).then(|| op.operand(0))
}
