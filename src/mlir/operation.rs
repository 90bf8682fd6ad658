//! Reading an op, and changing its operands and attributes.
//!
//! An [`Op`] is a `Copy` handle. Each block here relies on the op being alive, which holds because
//! nothing is freed during a run. Making and moving ops is in [`builder`](super::builder), and erasing
//! them in [`graveyard`](super::graveyard).

use std::borrow::Cow;
use std::iter::successors;
use std::str::FromStr;

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Type};
use mlir_sys::*;
use rustc_hash::FxHashMap;

use super::{AttributeExt, Block, Failure, Location, TypeExt, TypeParts, Value, handle, text};

handle! {
    /// An operation.
    Op(MlirOperation)
}

handle! {
    /// An interned string.
    Name(MlirIdentifier)
}

impl<'c> Op<'c> {
    /// # Safety
    /// `raw` must be an op that this thread may change, and live until the end of the run.
    pub(super) unsafe fn from_raw(raw: MlirOperation) -> Self {
        Self::wrap(raw).expect("the op is not null")
    }

    fn interned_name(self) -> Name<'c> {
        // SAFETY: the op is alive.
        Name::wrap(unsafe { mlirOperationGetName(self.0) }).expect("an op has a name")
    }

    pub fn name(self) -> &'c str {
        // SAFETY: interned strings live as long as the context.
        let bytes = unsafe { text::bytes(mlirIdentifierStr(self.interned_name().0)) };
        str::from_utf8(bytes).unwrap_or_default()
    }

    /// The part of the name before the first dot, such as `arith` for `arith.addi`.
    pub fn dialect(self) -> &'c str {
        self.name().split_once('.').unwrap_or_default().0
    }

    pub fn location(self) -> Location<'c> {
        // SAFETY: a live op has a location.
        unsafe { Location::from_raw(mlirOperationGetLocation(self.0)) }
    }

    /// Runs MLIR's verifier on this op and all inside it.
    pub fn verify(self) -> Result<(), Failure> {
        // SAFETY: the op is alive.
        Failure::unless(unsafe { mlirOperationVerify(self.0) }, crate::ErrorKind::Invalid)
    }

    pub fn operand_count(self) -> usize {
        // SAFETY: the op is alive.
        unsafe { mlirOperationGetNumOperands(self.0) as usize }
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'c>> {
        self.operands_from(0)
    }

    pub fn operands_from(self, first: usize) -> impl Iterator<Item = Value<'c>> {
        // The count is read at each step, because the op may lose its operands in between.
        (first..).take_while(move |&index| index < self.operand_count()).filter_map(move |index| {
            // SAFETY: the index is in range.
            Value::wrap(unsafe { mlirOperationGetOperand(self.0, index as isize) })
        })
    }

    pub fn operand(self, index: usize) -> Value<'c> {
        let operand = self.operands_from(index).next();
        operand.expect("an op must have the operand that is asked for")
    }

    pub fn set_operand(self, index: usize, value: Value<'c>) {
        assert!(index < self.operand_count(), "an op must have the operand that is set");
        // SAFETY: the index is in range.
        unsafe { mlirOperationSetOperand(self.0, index as isize, value.0) }
    }

    pub fn append_operands(self, more: &[Value<'c>]) {
        let all = Vec::from_iter(self.operands().chain(more.iter().copied()));
        // SAFETY: a `Value` is a transparent `MlirValue`, and the op copies them.
        unsafe { mlirOperationSetOperands(self.0, all.len() as isize, all.as_ptr().cast()) }
    }

    pub fn results(self) -> impl Iterator<Item = Value<'c>> {
        // SAFETY: the op is alive.
        let count = unsafe { mlirOperationGetNumResults(self.0) };
        // SAFETY: the index is in range.
        (0..count)
            .filter_map(move |index| Value::wrap(unsafe { mlirOperationGetResult(self.0, index) }))
    }

    /// The first result.
    pub fn result(self) -> Value<'c> {
        self.results().next().expect("an op must have the result that is asked for")
    }

    /// The types of the operands, then of the results.
    pub fn value_types(self) -> impl Iterator<Item = Type<'c>> {
        self.operands().chain(self.results()).map(Value::ty)
    }

    pub fn successors(self) -> impl Iterator<Item = Block<'c>> {
        // SAFETY: the op is alive.
        let count = unsafe { mlirOperationGetNumSuccessors(self.0) };
        (0..count).filter_map(move |index| {
            // SAFETY: the index is in range.
            Block::wrap(unsafe { mlirOperationGetSuccessor(self.0, index) })
        })
    }

    pub fn attribute(self, name: &str) -> Option<Attribute<'c>> {
        // SAFETY: the op is alive, and a missing attribute is null.
        unsafe {
            Attribute::from_option_raw(mlirOperationGetAttributeByName(self.0, text::borrow(name)))
        }
    }

    pub fn set_attribute(self, name: &str, value: Attribute<'c>) {
        // SAFETY: the op is alive, and the name is copied.
        unsafe { mlirOperationSetAttributeByName(self.0, text::borrow(name), value.to_raw()) }
    }

    pub fn remove_attribute(self, name: &str) {
        // SAFETY: the op is alive, and the name is only read.
        unsafe { mlirOperationRemoveAttributeByName(self.0, text::borrow(name)) };
    }

    /// The text of a string attribute, or the name in a symbol reference.
    pub fn string(self, attribute: &str) -> Option<Cow<'c, str>> {
        Some(String::from_utf8_lossy(self.attribute(attribute)?.to_name()?))
    }

    /// The name that the op defines, if it is a symbol.
    pub fn symbol_name(self) -> Option<Cow<'c, str>> {
        self.string(super::SYMBOL_NAME)
    }

    pub fn integer(self, attribute: &str) -> Option<i64> {
        self.attribute(attribute)?.to_integer()
    }

    pub fn type_attribute(self, attribute: &str) -> Option<Type<'c>> {
        self.attribute(attribute)?.to_type()
    }

    /// The ops directly inside this one.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::ops)
    }

    /// A number that no other live op has. It may be kept after the run, as a handle may not.
    pub fn address(self) -> usize {
        self.0.ptr.addr()
    }

    /// The op as MLIR prints it. It is bytes, as a string attribute need not be UTF-8.
    pub fn text(self) -> Vec<u8> {
        // SAFETY: `collect_bytes` gives a callback with its matching data.
        text::collect_bytes(|write, data| unsafe { mlirOperationPrint(self.0, write, data) })
    }

    /// As [`Self::text`], without the verification that MLIR's printer starts with, which is
    /// quadratic in a module's symbols.
    ///
    /// # Safety
    /// The op must be valid: the ops' own printers check nothing.
    pub unsafe fn verified_text(self) -> Vec<u8> {
        // SAFETY: the flags live within this block, and `collect_bytes` gives a callback with its
        // matching data.
        text::collect_bytes(|write, data| unsafe {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsAssumeVerified(flags);
            mlirOperationPrintWithFlags(self.0, flags, write, data);
            mlirOpPrintingFlagsDestroy(flags);
        })
    }

    pub fn block(self) -> Option<Block<'c>> {
        // SAFETY: the op is alive.
        Block::wrap(unsafe { mlirOperationGetBlock(self.0) })
    }

    /// The op after this one in its block.
    pub fn next(self) -> Option<Self> {
        self.block()?;
        // SAFETY: the op is alive, and in a block.
        Self::wrap(unsafe { mlirOperationGetNextInBlock(self.0) })
    }

    pub fn parent(self) -> Option<Self> {
        // SAFETY: the op is alive.
        Self::wrap(unsafe { mlirOperationGetParentOperation(self.0) })
    }

    /// This op, then its parent, and so on outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |op| op.parent())
    }

    pub(super) fn region_count(self) -> usize {
        // SAFETY: the op is alive.
        unsafe { mlirOperationGetNumRegions(self.0) as usize }
    }

    pub(super) fn has_regions(self) -> bool {
        self.region_count() > 0
    }

    /// The blocks of all regions.
    pub fn blocks(self) -> impl Iterator<Item = Block<'c>> {
        (0..self.region_count() as isize).flat_map(move |index| {
            // SAFETY: the index is in range.
            let first = unsafe { mlirRegionGetFirstBlock(mlirOperationGetRegion(self.0, index)) };
            Block::wrap(first).into_iter().flat_map(Block::and_later)
        })
    }

    /// Whether it is a function. The C API cannot ask for `FunctionOpInterface`, but every function
    /// has the attribute `function_type`.
    pub fn is_function(self) -> bool {
        self.attribute("function_type").is_some()
    }

    /// A function's parameter and result types.
    pub fn signature(self) -> (Vec<Type<'c>>, Vec<Type<'c>>) {
        match self.type_attribute("function_type").map(TypeExt::parts) {
            Some(TypeParts::Function { inputs, results }) => (inputs, results),
            _ => Default::default(),
        }
    }

    /// Whether it has the trait `SymbolTable`, as a module has.
    pub fn is_symbol_table(self) -> bool {
        // The C API tells only by building the table, which is slow for a large op. So the question
        // is put to an empty twin.
        // SAFETY: the twin owns its region and block, and is seen by nobody else.
        unsafe {
            let name = mlirIdentifierStr(self.interned_name().0);
            let mut state = mlirOperationStateGet(name, self.location().0);
            let region = mlirRegionCreate();
            let block = mlirBlockCreate(0, std::ptr::null(), std::ptr::null());
            mlirRegionAppendOwnedBlock(region, block);
            mlirOperationStateAddOwnedRegions(&mut state, 1, &region);
            let twin = mlirOperationCreate(&mut state);
            let table = mlirSymbolTableCreate(twin);
            mlirSymbolTableDestroy(table);
            mlirOperationDestroy(twin);
            !table.ptr.is_null()
        }
    }
}

/// Sorts ops into the kinds that a pass cares about, reading each distinct name once.
pub struct OpKinds<'c, K>(FxHashMap<Name<'c>, Option<K>>);

impl<K> Default for OpKinds<'_, K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<'c, K: Copy + FromStr> OpKinds<'c, K> {
    pub fn of(&mut self, op: Op<'c>) -> Option<K> {
        *self.0.entry(op.interned_name()).or_insert_with(|| op.name().parse().ok())
    }
}
