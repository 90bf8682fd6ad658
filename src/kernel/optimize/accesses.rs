//! The memory that the optimiser works on, and the ops that access it.
//!
//! After `kernel::memory`, each buffer and workgroup variable is an array whose elements are called
//! *cells*, and each access has the same shape. This file traces a pointer back to its [`Array`]:
//!
//! ```text
//! %a = spirv.mlir.addressof @buffer
//! %p = spirv.AccessChain %a[%c0, %i]
//! %x = spirv.Load "StorageBuffer" %p    =>    Access { kind: Load, array: @buffer }, of cell %i
//! ```

use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::kernel::memory::{Pointer, Variable};
use crate::kernel::queries::is_spirv_atomic;
use crate::mlir::{Attribute, Context, Op, Value, ops};
use crate::passes::emitter::constant_value;

use crate::spirv::facts::MAX_ACCESS_BYTES;
use crate::spirv::{self, StorageClass};

/// A variable that `memory` has declared and that invocations share: a storage buffer, or workgroup
/// memory.
#[derive(Clone)]
pub struct Array<'c> {
    /// Its global variable. For a buffer by device address, that is the block of push constants
    /// which has the address.
    pub global: Op<'c>,
    pub class: StorageClass,
    /// The type of its elements.
    pub cell: spirv::Type,
    pub cell_bytes: u32,
    /// Its size in bytes, if that is static.
    pub size: Option<u64>,
    /// The most bytes that one merged access to it may move, or 0 if none may merge.
    pub widest: u32,
    /// Whether it is a `memref.global`, which several kernels may use.
    pub is_module_wide: bool,
    /// The number of the first array on its binding. That is its own, unless it is a wider alias.
    pub buffer: usize,
}

/// A module's arrays, which are indexed by their numbers.
#[derive(Default)]
pub struct Arrays<'c> {
    all: Vec<Array<'c>>,
    /// The numbers, by the global's name, and for a device address by its member in that global.
    numbers: FxHashMap<(Attribute<'c>, Option<usize>), usize>,
}

impl<'c> Deref for Arrays<'c> {
    type Target = [Array<'c>];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

/// What an access does.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Load,
    Store,
    /// A store to part of a word: an `AtomicAnd` that clears some bits, and the `AtomicOr` after it
    /// that sets them.
    StoreBits,
    Atomic,
    LoadMatrix,
    StoreMatrix,
}

impl std::str::FromStr for Kind {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        Ok(match name {
            ops::spirv::LOAD => Self::Load,
            ops::spirv::STORE => Self::Store,
            ops::spirv::KHR_COOPERATIVE_MATRIX_LOAD => Self::LoadMatrix,
            ops::spirv::KHR_COOPERATIVE_MATRIX_STORE => Self::StoreMatrix,
            // The name does not tell these from the user's own atomics. `Effects::of` does that.
            ops::spirv::ATOMIC_AND | ops::spirv::ATOMIC_OR => Self::StoreBits,
            _ if is_spirv_atomic(name) => Self::Atomic,
            _ => return Err(()),
        })
    }
}

/// An op that reads or writes an [`Array`].
#[derive(Clone, Copy)]
pub struct Access<'c> {
    pub op: Op<'c>,
    pub kind: Kind,
    /// The number of its array.
    pub array: usize,
}

impl<'c> Access<'c> {
    pub fn reads(self) -> bool {
        !matches!(self.kind, Kind::Store | Kind::StoreMatrix)
    }

    pub fn writes(self) -> bool {
        !matches!(self.kind, Kind::Load | Kind::LoadMatrix)
    }

    /// Returns the access chain that computes its pointer.
    pub fn chain(self) -> Op<'c> {
        self.op.operand(0).defining_op().expect("an access has a chain")
    }

    /// Returns the index of its cell.
    pub fn index(self) -> Value<'c> {
        let chain = self.chain();
        chain.operand(chain.operand_count() - 1)
    }

    /// Returns which operand is the stride, if it loads or stores a matrix.
    pub fn stride_operand(self) -> Option<usize> {
        match self.kind {
            Kind::LoadMatrix => Some(1),
            Kind::StoreMatrix => Some(2),
            _ => None,
        }
    }

    /// Returns the `AtomicOr` of a [`Kind::StoreBits`], and otherwise its only op.
    pub fn last_op(self) -> Op<'c> {
        self.op.next().filter(|_| self.kind == Kind::StoreBits).unwrap_or(self.op)
    }

    /// Returns its ops: two for [`Kind::StoreBits`], and otherwise one.
    pub fn ops(self) -> impl Iterator<Item = Op<'c>> {
        [self.op, self.last_op()].into_iter().take(1 + usize::from(self.kind == Kind::StoreBits))
    }
}

impl<'c> Arrays<'c> {
    /// Collects those of `variables` that are storage buffers or workgroup memory.
    pub fn of(context: &Context<'c>, module: Op<'c>, variables: &[Rc<Variable<'c>>]) -> Self {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Workgroup};
        let globals = module.children().filter_map(|op| Some((op.symbol_name()?, op)));
        let globals = FxHashMap::from_iter(globals);
        let mut arrays = Self::default();
        for variable in variables {
            let (name, member) = match (variable.class, &variable.pointer) {
                (StorageBuffer | Workgroup, Pointer::Global(name, _)) => (name, None),
                (PhysicalStorageBuffer, Pointer::Address { block, member, .. }) => match &**block {
                    Pointer::Global(name, _) => (name, Some(*member)),
                    _ => continue,
                },
                _ => continue,
            };
            let Variable { class, ref cell, cell_bytes, size, is_global: is_module_wide, .. } =
                **variable;
            let (global, buffer, widest) = (globals[&**name], arrays.len(), widest_piece(variable));
            let array = Array {
                global,
                class,
                cell: cell.clone(),
                cell_bytes,
                size,
                widest,
                is_module_wide,
                buffer,
            };
            arrays.add(context.symbol_ref(name), member, array);
        }
        arrays
    }

    /// Adds an array, and returns its number.
    pub fn add(&mut self, name: Attribute<'c>, member: Option<usize>, array: Array<'c>) -> usize {
        self.numbers.insert((name, member), self.all.len());
        self.all.push(array);
        self.all.len() - 1
    }

    /// Returns the number of the array that `pointer` points into, if it is one of these.
    pub fn number_of(&self, pointer: Value<'c>) -> Option<usize> {
        let source = |value: Value<'c>, name| value.defining_op().filter(|op| op.name() == name);
        let mut base = source(pointer, ops::spirv::ACCESS_CHAIN)?.operand(0);
        let mut member = None;
        // A device address is loaded from a member of the block of push constants.
        if let Some(address) = source(base, ops::spirv::LOAD) {
            let chain = source(address.operand(0), ops::spirv::ACCESS_CHAIN)?;
            (base, member) = (chain.operand(0), Some(constant_value(chain.operand(1))? as usize));
        }
        let name = source(base, ops::spirv::MLIR_ADDRESSOF)?.attribute("variable")?;
        self.numbers.get(&(name, member)).copied()
    }
}

/// Returns the value of [`Array::widest`] for `variable`.
fn widest_piece(variable: &Variable) -> u32 {
    let is_workgroup = variable.class == StorageClass::Workgroup;
    match (&variable.cell, variable.cell_bytes) {
        // Vectors of three lanes do not fill an aligned span, and vectors smaller than a word are
        // not packed into words. A cell of 16 bytes is as wide as an access can be.
        (spirv::Type::Vector(_, 3), _)
        | (spirv::Type::Vector(..), ..4)
        | (_, MAX_ACCESS_BYTES..) => 0,
        // A workgroup variable is retyped, and a cell that is accessed alone must then be one lane.
        // A lane is a scalar of at most 32 bits.
        (spirv::Type::Vector(..), _) | (_, 8) if is_workgroup => 0,
        // The retyped variable must hold a whole number of wide cells.
        _ if is_workgroup => {
            1 << variable.size.unwrap_or(4).trailing_zeros().min(MAX_ACCESS_BYTES.ilog2())
        }
        _ => variable.alignment.min(MAX_ACCESS_BYTES),
    }
}
