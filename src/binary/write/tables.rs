//! The tables that map what MLIR refers to onto the ids and numbers of the binary.
//!
//! An instruction's operands can be types, constants, symbols, SSA values and enum cases. Each has
//! its own table, which declares an entry when it is first asked for. [`Tables`] holds them
//! together for the code that writes instructions, and adds the one for values.

use rustc_hash::FxHashMap;

use super::attributes::EnumNumbers;
use super::constants::Constants;
use super::error::WriteResult;
use super::kind::Kind;
use super::lines::Lines;
use super::symbols::{Symbol, Symbols};
use super::types::Types;
use crate::mlir::{Attribute, Context, Op, OpKinds, Value};
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, Opcode};

/// The capacity to which a per-function table shrinks when it is cleared. Clearing takes time in
/// proportion to capacity, so one large function must not slow all the later ones.
pub const KEPT_ENTRIES: usize = 1024;

/// What has been declared so far in one module, and in the function that is being written.
pub struct Tables<'s, 'c> {
    pub context: &'s Context<'c>,
    /// Whether the stricter rules of shaders apply, and not those of OpenCL kernels.
    pub is_shader: bool,
    pub kinds: OpKinds<'c, Kind>,
    pub types: Types<'s, 'c>,
    pub constants: Constants<'c>,
    pub symbols: Symbols<'c>,
    pub enums: EnumNumbers<'c>,
    pub lines: Lines<'s, 'c>,
    /// A buffer for the operands of one instruction, which saves an allocation for each.
    pub scratch: Vec<u32>,
    /// The values of the function or graph that is being written.
    values: FxHashMap<Value<'c>, Id>,
}

impl<'s, 'c> Tables<'s, 'c> {
    pub fn new(context: &'s Context<'c>, module: Op<'c>, is_shader: bool) -> Self {
        Self {
            context,
            is_shader,
            kinds: OpKinds::default(),
            types: Types::new(context),
            constants: Constants::default(),
            symbols: Symbols::new(module),
            enums: EnumNumbers::default(),
            lines: Lines::new(context),
            scratch: Vec::new(),
            values: FxHashMap::default(),
        }
    }

    /// Returns the id and the symbol for a name or a symbol reference.
    pub fn symbol(
        &mut self,
        out: &mut TypedBuilder,
        name: Attribute<'c>,
    ) -> WriteResult<(Id, Symbol<'c>)> {
        self.symbols.get(out, &mut self.types, &mut self.lines, name)
    }

    /// Returns the id for a name or a symbol reference.
    pub fn symbol_id(&mut self, out: &mut TypedBuilder, name: Attribute<'c>) -> WriteResult<Id> {
        Ok(self.symbol(out, name)?.0)
    }

    /// Returns the id of `value`, or an `OpUndef` if it has none. Blocks are written after their
    /// dominators, so a value has no id only if both it and its user are unreachable.
    #[inline]
    pub fn value_id(&mut self, out: &mut TypedBuilder, value: Value<'c>) -> WriteResult<Id> {
        match self.values.get(&value) {
            Some(&id) => Ok(id),
            None => self.undefined(out, value),
        }
    }

    /// Returns an `OpUndef` of the type of `value`.
    pub fn undefined(&mut self, out: &mut TypedBuilder, value: Value<'c>) -> WriteResult<Id> {
        let ty = self.types.id(out, value.ty())?;
        Ok(out.module.constant(Opcode::Undef, ty, &[])?)
    }

    /// Gives `value` a new id, and returns it.
    pub fn new_value(&mut self, out: &mut TypedBuilder, value: Value<'c>) -> Id {
        let id = out.module.new_id();
        self.bind(value, id);
        id
    }

    /// Makes `id` stand for `value` from now on.
    pub fn bind(&mut self, value: Value<'c>, id: Id) {
        self.values.insert(value, id);
    }

    /// Forgets the values of the previous function.
    pub fn clear_values(&mut self) {
        self.values.clear();
        self.values.shrink_to(KEPT_ENTRIES);
    }
}
