//! Finds the ops that the memref pass has to lower.
//!
//! The ops are listed before any is changed, for two reasons: the walk never meets an op that the
//! pass has made, and a module that the pass must refuse is refused untouched. The pass refuses
//! only one thing, a SPIR-V op in its input that the target lacks.

use std::str::FromStr;

use crate::Error;
use crate::mlir::{Context, Failure, Op, OpKinds, op_kinds, ops};
use crate::passes::requirements::TargetCheck;
use crate::spirv::Target;

op_kinds! {
    /// The memref ops that this pass has a lowering for.
    pub enum Kind {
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

/// The ops to lower, in program order.
pub type Worklist<'c> = Vec<(Op<'c>, Kind)>;

/// What the walk does with the ops of one name. It is cached by name, so an op that the pass
/// ignores costs one lookup.
#[derive(Clone, Copy)]
enum Action {
    Lower(Kind),
    CheckTarget,
}

impl FromStr for Action {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.starts_with("spirv.") {
            true => Ok(Self::CheckTarget),
            false => name.parse().map(Self::Lower),
        }
    }
}

/// A SPIR-V op in the input that the target does not support.
pub struct IllegalOp<'c> {
    op: Op<'c>,
    cause: Error,
}

impl IllegalOp<'_> {
    /// Reports the op in the words of MLIR's dialect conversion, followed by the cause.
    pub fn report(self) -> Failure {
        let name = self.op.name();
        self.op.fail(self.cause.map_message(|cause| {
            format!(
                "failed to legalize operation '{name}' that was explicitly marked illegal: {cause}"
            )
        }))
    }
}

/// Builds worklists. Its caches serve all the functions that one thread takes.
pub struct Collector<'s, 'c> {
    actions: OpKinds<'c, Action>,
    target: TargetCheck<'s, 'c>,
}

impl<'s, 'c> Collector<'s, 'c> {
    pub fn new(context: &'s Context<'c>, target: &'s Target) -> Self {
        Self { actions: OpKinds::default(), target: TargetCheck::new(context, target) }
    }

    /// Returns the memref ops among `ops`, or the first illegal op. It changes and reports nothing.
    pub fn collect(
        &mut self,
        ops: impl Iterator<Item = Op<'c>>,
    ) -> Result<Worklist<'c>, IllegalOp<'c>> {
        let mut worklist = Worklist::new();
        for op in ops {
            match self.actions.of(op) {
                Some(Action::Lower(kind)) => worklist.push((op, kind)),
                Some(Action::CheckTarget) => {
                    self.target.check(op).map_err(|cause| IllegalOp { op, cause })?
                }
                None => {}
            }
        }
        Ok(worklist)
    }
}
