//! Tells what each lowered op does to memory.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Optimizer;
use crate::kernel::memory::{Pointer, Removable, Variable};
use crate::mlir::{Attribute, Context, Op, OpKinds, Value, ops};
use crate::passes::emitter::constant_value;
use crate::spirv::StorageClassExt;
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

pub struct Memory<'c> {
    pub arrays: Vec<Array<'c>>,
    /// By a global's name, and for a device address its member there.
    numbers: FxHashMap<(Attribute<'c>, Option<usize>), usize>,
    pub rows: super::rows::Rows,
    kinds: OpKinds<'c, Kind>,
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
        Ok(match name.strip_prefix("spirv.").ok_or(())? {
            "Load" => Self::Load,
            "Store" => Self::Store,
            "KHR.CooperativeMatrixLoad" => Self::LoadMatrix,
            "KHR.CooperativeMatrixStore" => Self::StoreMatrix,
            "AtomicAnd" | "AtomicOr" => Self::StoreBits,
            other if other.contains("Atomic") => Self::Atomic,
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

    pub fn last_op(self) -> Op<'c> {
        self.op.next().filter(|_| self.kind == Kind::StoreBits).unwrap_or(self.op)
    }

    pub fn ops(self) -> impl Iterator<Item = Op<'c>> {
        [self.op, self.last_op()].into_iter().take(1 + usize::from(self.kind == Kind::StoreBits))
    }
}

#[derive(Clone, Copy)]
pub enum Effect<'c> {
    /// It only computes, or reads memory that never changes.
    Pure,
    /// It touches nothing that an [`Access`] can, but must keep its place.
    Private,
    Access(Access<'c>),
    /// An op of `scf`, which does what its blocks do.
    Structured,
    /// No access may pass it.
    Fence,
}

impl<'c> Memory<'c> {
    pub fn of(context: &Context<'c>, module: Op<'c>, variables: &[Rc<Variable<'c>>]) -> Self {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Workgroup};
        let globals = module.children().filter_map(|op| Some((op.string("sym_name")?, op)));
        let globals = FxHashMap::from_iter(globals);
        let mut memory = Self {
            arrays: Vec::new(),
            numbers: FxHashMap::default(),
            rows: Default::default(),
            kinds: OpKinds::default(),
        };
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
            let (global, buffer, widest) =
                (globals[&**name], memory.arrays.len(), widest(variable));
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
            memory.add(context.symbol_ref(name), member, array);
        }
        memory
    }

    pub fn add(&mut self, name: Attribute<'c>, member: Option<usize>, array: Array<'c>) -> usize {
        self.numbers.insert((name, member), self.arrays.len());
        self.arrays.push(array);
        self.arrays.len() - 1
    }

    fn array_of(&self, pointer: Value<'c>) -> Option<usize> {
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

fn widest(variable: &Variable) -> u32 {
    let is_shared = variable.class == StorageClass::Workgroup;
    match (&variable.cell, variable.cell_bytes) {
        (spirv::Type::Vector(_, 3), _) | (spirv::Type::Vector(..), ..4) | (_, WIDEST..) => 0,
        // Workgroup memory has only one type, whose rows must be vectors of its cells.
        (spirv::Type::Vector(..), _) | (_, 8) if is_shared => 0,
        _ if is_shared => 1 << variable.size.unwrap_or(4).trailing_zeros().min(WIDEST.ilog2()),
        _ => variable.alignment.min(WIDEST),
    }
}

impl<'c> Optimizer<'_, 'c> {
    pub(super) fn effect(&mut self, op: Op<'c>) -> Effect<'c> {
        let Some(mut kind) = self.memory.kinds.of(op) else {
            if self.removable.of(op) == Some(Removable::Always) {
                return Effect::Pure;
            }
            return match op.name() {
                ops::scf::YIELD
                | ops::scf::CONDITION
                | ops::spirv::KHR_COOPERATIVE_MATRIX_MUL_ADD => Effect::Private,
                ops::scf::IF | ops::scf::FOR | ops::scf::WHILE => Effect::Structured,
                _ if self.callees.is_private_call(op) => Effect::Private,
                _ => Effect::Fence,
            };
        };
        let pointer = op.operand(0);
        let Some(array) = self.memory.array_of(pointer) else {
            use StorageClass::{Input, PushConstant, Uniform};
            return match self.class_of(pointer) {
                Some(Input | PushConstant | Uniform) if kind == Kind::Load => Effect::Pure,
                Some(class) if class.is_invocation_private() => Effect::Private,
                _ => Effect::Fence,
            };
        };
        if kind == Kind::StoreBits {
            // A `memref.atomic_rmw` has a pointer of its own.
            let is_on_pointer = |other: &Op<'c>| {
                other.name() == ops::spirv::ATOMIC_OR && other.operand(0) == pointer
            };
            if op.name() == ops::spirv::ATOMIC_OR
                && pointer.uses().into_iter().any(|it| it.0.name() == ops::spirv::ATOMIC_AND)
            {
                return Effect::Private;
            }
            if op.name() == ops::spirv::ATOMIC_OR || op.next().filter(is_on_pointer).is_none() {
                kind = Kind::Atomic;
            }
        }
        Effect::Access(Access { op, kind, array })
    }

    /// None unless `value` is a pointer.
    pub(super) fn class_of(&self, value: Value<'c>) -> Option<StorageClass> {
        match self.context.spirv_type(value.ty()) {
            Ok(spirv::Type::Pointer(_, class)) => Some(class),
            _ => None,
        }
    }

    /// Whether `op` or any op in it has a cooperative matrix. All invocations of a subgroup must
    /// execute such an op together (SPV_KHR_cooperative_matrix), so no new branch may go around it.
    pub(super) fn has_matrices(&self, op: Op<'c>) -> bool {
        let is_matrix = |value: Value<'c>| {
            matches!(self.context.spirv_type(value.ty()), Ok(spirv::Type::CooperativeMatrix(..)))
        };
        self.has_matrix_units
            && op.walk().any(|op| op.operands().chain(op.results()).any(is_matrix))
    }

    /// Whether `op` has an access or a fence in it.
    pub(super) fn has_effects(&mut self, op: Op<'c>) -> bool {
        op.walk().any(|op| matches!(self.effect(op), Effect::Access(_) | Effect::Fence))
    }
}
