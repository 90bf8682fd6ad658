//! `convert-memref-to-spirv`: lowers each memref op that the target can express,
//! and leaves the rest, with casts between the two.
//!
//! There is no pattern driver and no rollback. [`buffer`] decides, once for each
//! type, how a memref is held. Each op family then checks everything that it
//! needs, and only after that emits. A method that gives an [`obstacle`] has
//! emitted nothing, and its op stays.

mod access;
mod alloc;
mod atomic;
mod buffer;
mod casts;
mod copy;
mod fold;
mod globals;
mod image;
mod obstacle;
mod packed;
mod pointer;
mod subview;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::alloc::Allocations;
use self::buffer::{Buffer, TypeRules};
use self::casts::Casts;
use self::obstacle::{Obstacle, Outcome};
use super::emitter::{Emitter, IntType};
use super::requirements::Requirements;
use super::{MemRefToSPIRVOptions, Pass, declared_target};
use crate::mlir::{Context, Failure, MemRef, Op, OpKinds, Type, TypeLike, Value, op_kinds, ops};
use crate::spirv::Scalar;

pub struct MemRefToSpirv(MemRefToSPIRVOptions);

impl Drop for MemRefToSpirv {
    fn drop(&mut self) {
        globals::forget_outer_tables();
    }
}

op_kinds! {
    enum Kind {
        Load = ops::memref::LOAD,
        Store = ops::memref::STORE,
        Atomic = ops::memref::ATOMIC_RMW,
        Copy = ops::memref::COPY,
        Alloc = ops::memref::ALLOC,
        Alloca = ops::memref::ALLOCA,
        Dealloc = ops::memref::DEALLOC,
        Cast = ops::memref::CAST,
        ReinterpretCast = ops::memref::REINTERPRET_CAST,
        SpaceCast = ops::memref::MEMORY_SPACE_CAST,
        PointerAsIndex = ops::memref::EXTRACT_ALIGNED_POINTER_AS_INDEX,
    }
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
        // Remarks must come in program order, so with them no function goes to another thread.
        let outer_ops = root.walk_into(|op| !op.is_isolated_function()).filter(|_| !self.0.explain);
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
        let obstacles = lowering.lower_all(work.map_err(illegal)?);
        // It may hold the lock on the module around the root, and a remark runs the host's handlers.
        drop(lowering);
        if self.0.explain {
            explain(root, &FxHashMap::from_iter(obstacles));
        }
        Ok(())
    }
}

fn explain<'c>(root: Op<'c>, obstacles: &FxHashMap<Op<'c>, Obstacle>) {
    // A terminator stays for the reason that the op around it does.
    let is_terminator = |op: Op<'c>| op.block().and_then(|block| block.terminator()) == Some(op);
    for op in root.walk().filter(|&op| op.dialect() == "memref" && !is_terminator(op)) {
        let obstacle = obstacles.get(&op).unwrap_or(&Obstacle::NoLowering);
        op.remark(format_args!("'{}' is not lowered: {obstacle}", op.name()));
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
    /// Whether an atomic's semantics name the memory that they order, as Vulkan requires
    /// (VUID-StandaloneSpirv-MemorySemantics-10870). Upstream's tests pin that they do not, up to
    /// release 22.
    names_ordered_memory: bool,
    kinds: OpKinds<'c, Kind>,
    requirements: Requirements<'s, 'c>,
    types: FxHashMap<Type<'c>, Outcome<Rc<Lowered<'c>>>>,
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
            names_ordered_memory: rules.target.names_vulkan || context.is_after_release_22(),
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

    /// Gives the ops that stay.
    fn lower_all(&mut self, work: Work<'c>) -> Vec<(Op<'c>, Obstacle)> {
        fold::skip_casts(self.context, &work);
        let left =
            work.into_iter().filter_map(|(op, kind)| Some((op, self.lower(op, kind).err()?)));
        let left = left.collect();
        self.erase_unused();
        left
    }

    fn lower(&mut self, op: Op<'c>, kind: Kind) -> Outcome<()> {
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
        self.context.builder.erase(op);
        Ok(())
    }

    fn erase_unused(&mut self) {
        // Each may be the last user of one that is listed after it.
        let mut erased = FxHashSet::default();
        for op in self.bypassed.drain(..) {
            if !erased.contains(&op) && !op.result().is_used() {
                erased.insert(op);
                self.context.builder.erase(op);
            }
        }
        self.casts.erase_unused();
    }

    /// How the memref `value` is held.
    fn lowered(&mut self, value: Value<'c>) -> Outcome<Rc<Lowered<'c>>> {
        let (context, ty) = (self.context, value.ty());
        let lower = || {
            Obstacle::Unranked.unless(ty.is_mem_ref())?;
            let buffer = self.rules.buffer(MemRef::read(context, ty).ok_or(Obstacle::Element)?)?;
            let make =
                |ty| context.try_mlir_type(&ty).ok_or(Obstacle::Host("the type of its pointer"));
            Ok(Rc::new(Lowered {
                pointer: make(buffer.pointer())?,
                cell: make(buffer.cell.clone())?,
                cell_pointer: make(buffer.cell.clone().pointer(buffer.class))?,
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
