//! `convert-memref-to-spirv`: lowers each memref op that the target can express,
//! and leaves the rest, with casts between the two.
//!
//! There is no pattern driver and no rollback. [`buffer`] decides, once for each
//! type, how a memref is held. Each op family then checks everything that it
//! needs, and only after that emits. A method that gives None has emitted
//! nothing, and its op stays.

mod access;
mod alloc;
mod atomic;
mod buffer;
mod casts;
mod copy;
mod fold;
mod image;
mod packed;
mod pointer;
mod subview;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::alloc::Allocations;
use self::buffer::{Buffer, TypeRules};
use self::casts::Casts;
use super::emitter::{Emitter, IntType};
use super::requirements::Requirements;
use super::{MemRefToSPIRVOptions, Pass, declared_target};
use crate::mlir::{Context, Failure, MemRef, Op, OpKinds, Type, Value};
use crate::spirv::Scalar;

pub struct MemRefToSpirv(MemRefToSPIRVOptions);

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
enum Kind {
    #[strum(serialize = "memref.load")]
    Load,
    #[strum(serialize = "memref.store")]
    Store,
    #[strum(serialize = "memref.atomic_rmw")]
    Atomic,
    #[strum(serialize = "memref.copy")]
    Copy,
    #[strum(serialize = "memref.alloc")]
    Alloc,
    #[strum(serialize = "memref.alloca")]
    Alloca,
    #[strum(serialize = "memref.dealloc")]
    Dealloc,
    #[strum(serialize = "memref.cast")]
    Cast,
    #[strum(serialize = "memref.reinterpret_cast")]
    ReinterpretCast,
    #[strum(serialize = "memref.memory_space_cast")]
    SpaceCast,
    #[strum(serialize = "memref.extract_aligned_pointer_as_index")]
    PointerAsIndex,
}

impl Pass for MemRefToSpirv {
    type Options = MemRefToSPIRVOptions;

    fn new(options: Self::Options) -> Result<Self, String> {
        Ok(Self(options))
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let target = declared_target(context, root).unwrap_or_default();
        let rules = TypeRules {
            target: &target,
            index: if self.0.wide_index { Scalar::I64 } else { Scalar::I32 },
            bools_are_bytes: self.0.bool_num_bits == 8,
        };
        let outer_ops = root.walk_into(|op| !op.is_isolated_function());
        let functions = Vec::from_iter(outer_ops.filter(|op| op.is_isolated_function()));
        // A failure, or a new global, must come in program order, so such a function is left for later.
        let left = context.in_parallel(&functions, |context, functions| {
            let mut lowering = None;
            let is_left = |&function: &Op<'c>| {
                let lowering =
                    lowering.get_or_insert_with(|| Lowering::new(context, rules, function));
                match lowering.survey(function.walk()) {
                    Ok(work) if work.iter().all(|&(_, kind)| kind != Kind::Alloc) => {
                        lowering.lower_all(work);
                        false
                    }
                    _ => true,
                }
            };
            functions.filter(is_left).collect()
        });
        let mut done = FxHashSet::from_iter(functions);
        left.iter().for_each(|function| _ = done.remove(function));

        let mut lowering = Lowering::new(context, rules, root);
        let work = lowering.survey(root.walk_into(|op| !done.contains(&op)));
        // The pass's one failure.
        let illegal = |(op, cause): (Op, String)| {
            op.fail(format_args!(
                "failed to legalize operation '{}' that was explicitly marked illegal: {cause}",
                op.name()
            ))
        };
        lowering.lower_all(work.map_err(illegal)?);
        Ok(())
    }
}

/// The memref ops to lower, in program order.
type Work<'c> = Vec<(Op<'c>, Kind)>;

/// A [`Buffer`] with its types as MLIR has them.
struct Lowered<'c> {
    buffer: Buffer,
    pointer: Type<'c>,
    cell: Type<'c>,
    cell_pointer: Type<'c>,
}

struct Lowering<'s, 'c> {
    context: &'s Context<'c>,
    rules: TypeRules<'s>,
    index: IntType<'c>,
    kinds: OpKinds<'c, Kind>,
    requirements: Requirements<'s, 'c>,
    types: FxHashMap<Type<'c>, Option<Rc<Lowered<'c>>>>,
    emit: Emitter<'c>,
    casts: Casts<'c>,
    allocations: Allocations<'c>,
    /// Subviews that accesses went through, which may now be unused.
    bypassed: Vec<Op<'c>>,
}

impl<'s, 'c> Lowering<'s, 'c> {
    fn new(context: &'s Context<'c>, rules: TypeRules<'s>, root: Op<'c>) -> Self {
        Self {
            context,
            index: IntType::new(context, rules.index),
            rules,
            kinds: OpKinds::default(),
            requirements: Requirements::new(context, rules.target),
            types: FxHashMap::default(),
            emit: Emitter::new(context, root),
            casts: Casts::new(context.builder.clone()),
            allocations: Allocations::new(root),
            bypassed: Vec::new(),
        }
    }

    /// Changes nothing. Fails at the first SPIR-V op that the target lacks, with the cause.
    fn survey(&mut self, ops: impl Iterator<Item = Op<'c>>) -> Result<Work<'c>, (Op<'c>, String)> {
        let mut work = Vec::new();
        for op in ops {
            match self.kinds.of(op) {
                Some(kind) => work.push((op, kind)),
                None => self.requirements.add(op).map_err(|cause| (op, cause))?,
            }
        }
        Ok(work)
    }

    fn lower_all(&mut self, work: Work<'c>) {
        fold::skip_casts(self.context, &work);
        for (op, kind) in work {
            self.lower(op, kind);
        }
        self.erase_unused();
    }

    fn lower(&mut self, op: Op<'c>, kind: Kind) -> Option<()> {
        self.emit.move_before(op);
        let result = match kind {
            Kind::Load => Some(self.load(op)?),
            Kind::Atomic => Some(self.atomic(op)?),
            Kind::Alloc => Some(self.alloc(op)?),
            Kind::Alloca => Some(self.alloca(op)?),
            Kind::Cast => Some(self.cast(op)?),
            Kind::ReinterpretCast => Some(self.reinterpret_cast(op)?),
            Kind::SpaceCast => Some(self.space_cast(op)?),
            Kind::PointerAsIndex => Some(self.pointer_as_index(op)?),
            Kind::Store => self.store(op).map(|()| None)?,
            Kind::Copy => self.copy(op).map(|()| None)?,
            Kind::Dealloc => self.dealloc(op).map(|()| None)?,
        };
        if let Some(result) = result {
            self.casts.replace(op, result);
        }
        self.context.discard(op);
        Some(())
    }

    fn erase_unused(&mut self) {
        // Each may be the last user of one that is listed after it.
        let mut erased = FxHashSet::default();
        for op in self.bypassed.drain(..) {
            if !erased.contains(&op) && !op.result().is_used() {
                erased.insert(op);
                op.erase();
            }
        }
        self.casts.erase_unused();
    }

    /// How the memref `value` is held, if SPIR-V has a type for it.
    fn lowered(&mut self, value: Value<'c>) -> Option<Rc<Lowered<'c>>> {
        let (context, ty) = (self.context, value.ty());
        let lower = || {
            let buffer = self.rules.buffer(MemRef::read(context, ty)?)?;
            Some(Rc::new(Lowered {
                pointer: context.mlir_type(&buffer.pointer()),
                cell: context.mlir_type(&buffer.cell),
                cell_pointer: context.mlir_type(&buffer.cell.clone().pointer(buffer.class)),
                buffer,
            }))
        };
        self.types.entry(ty).or_insert_with(lower).clone()
    }

    /// The pointer that stands for the memref `value`.
    fn pointer_to(&mut self, value: Value<'c>, lowered: &Lowered<'c>) -> Value<'c> {
        self.casts.convert(value, lowered.pointer)
    }
}
