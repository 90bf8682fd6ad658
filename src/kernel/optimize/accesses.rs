//! Tells what each lowered op does to memory.

use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::kernel::memory::{Pointer, Variable};
use crate::mlir::{Attribute, Context, Op, Value, ops};
use crate::passes::emitter::constant_value;

use crate::spirv::facts::WIDEST;
use crate::spirv::{self, StorageClass};

/// A variable of ours that invocations share: a storage buffer, or workgroup memory.
#[derive(Clone)]
pub struct Array<'c> {
    /// For a buffer by device address, the block of push constants that has the address.
    pub global: Op<'c>,
    pub class: StorageClass,
    pub cell: spirv::Type,
    pub cell_bytes: u32,
    /// In bytes, if it is static.
    pub size: Option<u64>,
    /// The size of the largest piece that it can have, or 0 for none.
    pub widest: u32,
    /// Whether it is a `memref.global`, which several kernels may use.
    pub is_module_wide: bool,
    /// The number of the first array that has its binding.
    pub buffer: usize,
}

#[derive(Default)]
pub struct Arrays<'c> {
    all: Vec<Array<'c>>,
    numbers: FxHashMap<(Attribute<'c>, Option<usize>), usize>,
}

impl<'c> Deref for Arrays<'c> {
    type Target = [Array<'c>];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Load,
    Store,
    /// An `AtomicAnd` that clears some bits of a word, and the `AtomicOr` after it that sets them.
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
            ops::spirv::ATOMIC_AND | ops::spirv::ATOMIC_OR => Self::StoreBits,
            _ if name.starts_with("spirv.") && name.contains("Atomic") => Self::Atomic,
            _ => return Err(()),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Access<'c> {
    pub op: Op<'c>,
    pub kind: Kind,
    pub array: usize,
}

impl<'c> Access<'c> {
    pub fn reads(self) -> bool {
        !matches!(self.kind, Kind::Store | Kind::StoreMatrix)
    }

    pub fn writes(self) -> bool {
        !matches!(self.kind, Kind::Load | Kind::LoadMatrix)
    }

    pub fn chain(self) -> Op<'c> {
        self.op.operand(0).defining_op().expect("an access has a chain")
    }

    /// The number of its cell.
    pub fn index(self) -> Value<'c> {
        let chain = self.chain();
        chain.operand(chain.operand_count() - 1)
    }

    /// Which operand is the stride, if it is an access of a matrix.
    pub fn stride_operand(self) -> Option<usize> {
        match self.kind {
            Kind::LoadMatrix => Some(1),
            Kind::StoreMatrix => Some(2),
            _ => None,
        }
    }

    pub fn last_op(self) -> Op<'c> {
        self.op.next().filter(|_| self.kind == Kind::StoreBits).unwrap_or(self.op)
    }

    pub fn ops(self) -> impl Iterator<Item = Op<'c>> {
        [self.op, self.last_op()].into_iter().take(1 + usize::from(self.kind == Kind::StoreBits))
    }
}

impl<'c> Arrays<'c> {
    pub fn of(context: &Context<'c>, module: Op<'c>, variables: &[Rc<Variable<'c>>]) -> Self {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Workgroup};
        let globals = module.children().filter_map(|op| Some((op.string("sym_name")?, op)));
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

    pub fn add(&mut self, name: Attribute<'c>, member: Option<usize>, array: Array<'c>) -> usize {
        self.numbers.insert((name, member), self.all.len());
        self.all.push(array);
        self.all.len() - 1
    }

    pub fn number_of(&self, pointer: Value<'c>) -> Option<usize> {
        let source = |value: Value<'c>, name| value.defining_op().filter(|op| op.name() == name);
        let mut base = source(pointer, ops::spirv::ACCESS_CHAIN)?.operand(0);
        let mut member = None;
        if let Some(address) = source(base, ops::spirv::LOAD) {
            let chain = source(address.operand(0), ops::spirv::ACCESS_CHAIN)?;
            (base, member) = (chain.operand(0), Some(constant_value(chain.operand(1))? as usize));
        }
        let name = source(base, ops::spirv::MLIR_ADDRESSOF)?.attribute("variable")?;
        self.numbers.get(&(name, member)).copied()
    }
}

fn widest_piece(variable: &Variable) -> u32 {
    let is_shared = variable.class == StorageClass::Workgroup;
    match (&variable.cell, variable.cell_bytes) {
        (spirv::Type::Vector(_, 3), _) | (spirv::Type::Vector(..), ..4) | (_, WIDEST..) => 0,
        // Workgroup memory has only one type, whose rows must be vectors of its cells.
        (spirv::Type::Vector(..), _) | (_, 8) if is_shared => 0,
        _ if is_shared => 1 << variable.size.unwrap_or(4).trailing_zeros().min(WIDEST.ilog2()),
        _ => variable.alignment.min(WIDEST),
    }
}
