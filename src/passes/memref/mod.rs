//! `convert-memref-to-spirv`: lowers memref ops to SPIR-V pointers and the ops on them.
//!
//! # The problem
//!
//! A memref is a multi-dimensional view of memory, with sizes, strides and an offset. SPIR-V has
//! only pointers to arrays, and what such an array may hold depends on the target. This pass lowers
//! each memref op that the target can express, and leaves the others. Casts connect the new ops to
//! the values around them, which other passes convert:
//!
//! ```text
//! %x = memref.load %m[%i, %j] : memref<4x8xf32, #spirv.storage_class<StorageBuffer>>
//! ```
//!
//! becomes, with most types left out,
//!
//! ```text
//! %j32 = builtin.unrealized_conversion_cast %j : index to i32
//! %i32 = builtin.unrealized_conversion_cast %i : index to i32
//! %ptr = builtin.unrealized_conversion_cast %m
//!     to !spirv.ptr<!spirv.struct<(!spirv.array<32 x f32, stride=4> [0])>, StorageBuffer>
//! %c0 = spirv.Constant 0
//! %c8 = spirv.Constant 8
//! %row = spirv.IMul %i32, %c8
//! %position = spirv.IAdd %j32, %row
//! %element = spirv.AccessChain %ptr[%c0, %position]
//! %x = spirv.Load "StorageBuffer" %element : f32
//! ```
//!
//! # The idea
//!
//! Upstream's pass uses dialect conversion, which tries a pattern and rolls it back if it fails.
//! This pass needs no rollback, because it checks first and emits second. The lowering of an op
//! either returns an [`Obstacle`] before it has emitted anything, in which case the op stays, or it
//! succeeds. Whatever depends only on a memref's type is decided once for that type. Functions are
//! lowered in parallel.
//!
//! # The parts
//!
//! - [`worklist`] finds the memref ops, and [`fold`] makes them bypass casts.
//! - [`buffer`] decides how a memref is represented, as an array of *cells*, and [`types`] caches
//!   that decision. Neither can emit an op.
//! - [`builder`] emits ops, and [`casts`] connects them to the rest of the program.
//! - [`address`] finds the element that an access refers to, through any [`subview`].
//! - [`load_store`], [`atomic`], [`copy`], [`alloc`] and [`pointer`](mod@pointer) each lower one
//!   family of ops, with [`packed`] for narrow integers and [`image`] for images.

mod address;
mod alloc;
mod atomic;
mod buffer;
mod builder;
mod casts;
mod copy;
mod fold;
mod globals;
mod image;
mod load_store;
mod memory_operands;
mod obstacle;
mod packed;
mod pointer;
mod subview;
mod types;
mod worklist;

use rustc_hash::{FxHashMap, FxHashSet};

use self::alloc::Allocations;
use self::buffer::TypeRules;
use self::builder::SpirvBuilder;
use self::obstacle::{Obstacle, Outcome};
use self::types::TypeConverter;
use self::worklist::{Collector, IllegalOp, Kind, Worklist};
use super::pass::{MemRefToSPIRVOptions, Pass};
use crate::Error;
use crate::mlir::{Context, Failure, Op, Root};
use crate::spirv::Scalar;

/// The pass, with its options.
pub struct MemRefToSpirv(MemRefToSPIRVOptions);

impl Pass for MemRefToSpirv {
    type Options = MemRefToSPIRVOptions;

    fn new(options: Self::Options) -> Result<Self, Error> {
        Ok(Self(options))
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        let Self(options) = self;
        let target = root.declared_target(context).unwrap_or_default();
        let rules = TypeRules {
            target: &target,
            index: if options.wide_index { Scalar::I64 } else { Scalar::I32 },
            bools_are_bytes: options.bool_num_bits == 8,
        };
        // The parallel lowering discards its obstacles, so with `explain` this thread does it all.
        let (root, finished) = match options.explain {
            true => (root.into_op(), Vec::new()),
            false => root.in_parallel(context, |context, all| lower_functions(context, rules, all)),
        };

        let finished = FxHashSet::from_iter(finished);
        let remaining = root.walk_into(|op| !finished.contains(&op));
        let worklist = Collector::new(context, &target).collect(remaining);
        let worklist = worklist.map_err(IllegalOp::report)?;
        // The converter may hold the lock on the module around the root. It is dropped at the end
        // of this statement, before a remark can run MLIR's diagnostic handlers.
        let obstacles = Converter::new(context, rules, root).lower_all(worklist);
        if options.explain {
            explain(root, &FxHashMap::from_iter(obstacles));
        }
        Ok(())
    }
}

impl Drop for MemRefToSpirv {
    fn drop(&mut self) {
        globals::forget_shared_numberings();
    }
}

/// Lowers one thread's share of the functions, and returns those that are finished.
///
/// A function is left for the caller if it has a SPIR-V op that the target lacks, or an `alloc`,
/// which adds a variable to the module. Errors and new variables must come in program order,
/// whatever the threads do.
fn lower_functions<'c>(
    context: &Context<'c>,
    rules: TypeRules,
    functions: &mut dyn Iterator<Item = Op<'c>>,
) -> Vec<Op<'c>> {
    let mut collector = Collector::new(context, rules.target);
    let (mut converter, mut finished) = (None, Vec::new());
    for function in functions {
        if let Ok(worklist) = collector.collect(function.walk())
            && worklist.iter().all(|&(_, kind)| kind != Kind::Alloc)
        {
            let new = || Converter::new(context, rules, function);
            converter.get_or_insert_with(new).lower_all(worklist);
            finished.push(function);
        }
    }
    finished
}

/// Emits a remark on each memref op that is left, with the reason.
fn explain<'c>(root: Op<'c>, obstacles: &FxHashMap<Op<'c>, Obstacle>) {
    // A terminator stays for the same reason as the op around it, which has its own remark.
    let is_terminator = |op: Op<'c>| op.block().and_then(|block| block.terminator()) == Some(op);
    for op in root.walk().filter(|&op| op.dialect() == "memref" && !is_terminator(op)) {
        let obstacle = obstacles.get(&op).unwrap_or(&Obstacle::NoLowering);
        op.remark(format_args!("'{}' is not lowered: {obstacle}", op.name()));
    }
}

/// The state of one thread. Each op family is lent only the parts that it needs.
struct Converter<'s, 'c> {
    types: TypeConverter<'s, 'c>,
    builder: SpirvBuilder<'s, 'c>,
    allocations: Allocations<'c>,
}

impl<'s, 'c> Converter<'s, 'c> {
    fn new(context: &'s Context<'c>, rules: TypeRules<'s>, root: Op<'c>) -> Self {
        Self {
            types: TypeConverter::new(context, rules),
            builder: SpirvBuilder::new(context, rules, root),
            allocations: Allocations::default(),
        }
    }

    /// Lowers the ops that can be lowered, and returns the others with their obstacles.
    fn lower_all(&mut self, worklist: Worklist<'c>) -> Vec<(Op<'c>, Obstacle)> {
        fold::bypass_casts(self.types.context, &worklist);
        let mut obstacles = Vec::new();
        for (op, kind) in worklist {
            if let Err(obstacle) = self.lower(op, kind) {
                obstacles.push((op, obstacle));
            }
        }
        self.builder.erase_unused();
        obstacles
    }

    /// Replaces `op` with SPIR-V ops, or changes nothing and returns the obstacle.
    fn lower(&mut self, op: Op<'c>, kind: Kind) -> Outcome<()> {
        let Self { types, builder, allocations } = self;
        builder.emit.move_before(op);
        let result = match kind {
            Kind::Load => Some(load_store::load(types, builder, op)?),
            Kind::Store => load_store::store(types, builder, op).map(|()| None)?,
            Kind::Atomic => Some(atomic::read_modify_write(types, builder, op)?),
            Kind::Copy => copy::copy(types, builder, allocations, op).map(|()| None)?,
            Kind::Alloc => Some(allocations.alloc(types, builder, op)?),
            Kind::Alloca => Some(allocations.alloca(types, builder, op)?),
            Kind::Dealloc => alloc::dealloc(types, op).map(|()| None)?,
            Kind::Cast => Some(pointer::cast(types, builder, op)?),
            Kind::ReinterpretCast => Some(pointer::reinterpret_cast(types, builder, op)?),
            Kind::SpaceCast => Some(pointer::space_cast(types, builder, op)?),
            Kind::PointerAsIndex => Some(pointer::pointer_as_index(types, builder, op)?),
        };
        builder.replace(op, result);
        Ok(())
    }
}
