//! The walk over a module, which hands each op to the part that writes it.
//!
//! The walk is recursive, because a selection or a loop is an op that holds blocks of ops. SPIR-V
//! has no regions, so their blocks are written inline, after a merge instruction that names the
//! block where they end:
//!
//! ```text
//! spirv.mlir.selection {                          OpBranch %header
//!   spirv.BranchConditional %c, ^then, ^end       %header = OpLabel
//! ^then:                                          OpSelectionMerge %end None
//!   spirv.Branch ^end                        =>   OpBranchConditional %c %then %end
//! ^end:                                           %then = OpLabel
//!   spirv.mlir.merge                              OpBranch %end
//! }                                               %end = OpLabel
//! ```
//!
//! The kernel compiler uses the same walk, and writes the ops of other dialects through
//! [`OtherDialects`].

use smallvec::SmallVec;

use super::attributes::required;
use super::branches::{Branches, Merge, continue_in_new_block, merge_instruction};
use super::error::{Blame, WriteResult};
use super::kind::Kind;
use super::symbols::is_size_function;
use super::tables::Tables;
use super::{entry_points, function, graph, header, instructions, sizes};
use crate::mlir::{Attribute, Block, Context, Failure, Op, SYMBOL_NAME, Type, Value, ops};
use crate::spirv::flow::MAX_NESTING;
use crate::spirv::module::{Convention, TypedBuilder};
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{Version, grammar};

/// Writes the ops that are not of the `spirv` dialect, wherever the writer meets them.
pub trait OtherDialects<'c> {
    /// Writes an op in a function.
    fn op(&mut self, writer: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<(), Failure>;

    /// Writes the body of a function, after its first label. Returns false to leave that to the
    /// writer.
    fn body(&mut self, _writer: &mut Writer<'_, 'c>, _function: Op<'c>) -> Result<bool, Failure> {
        Ok(false)
    }

    /// Writes an op that is directly in the module. Returns false to leave it to the writer.
    fn declaration(&mut self, _writer: &mut Writer<'_, 'c>, _op: Op<'c>) -> Result<bool, Failure> {
        Ok(false)
    }
}

type Others<'a, 'c> = &'a mut dyn OtherDialects<'c>;

/// Refuses the ops of every other dialect, as the serializer must.
pub struct OnlySpirv;

impl<'c> OtherDialects<'c> for OnlySpirv {
    fn op(&mut self, _: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<(), Failure> {
        Err(unsupported!("it has no SPIR-V instruction; convert it to the spirv dialect first"))
            .at(op)
    }
}

/// Writes one module.
pub struct Writer<'s, 'c> {
    pub context: &'s Context<'c>,
    /// The module so far.
    pub out: TypedBuilder,
    tables: Tables<'s, 'c>,
    branches: Branches<'c>,
    /// How many selections and loops enclose the op that is being written.
    depth: usize,
}

impl<'s, 'c> Writer<'s, 'c> {
    /// Creates a writer that adds the contents of `module` to `out`.
    pub fn new(context: &'s Context<'c>, module: Op<'c>, out: TypedBuilder) -> Self {
        let tables = Tables::new(context, module, out.convention == Convention::Shader);
        Self { context, out, tables, branches: Branches::default(), depth: 0 }
    }

    /// Writes the header that a `spirv.module` states, and returns its version of SPIR-V.
    pub(super) fn header(&mut self, module: Op<'c>, has_lines: bool) -> WriteResult<Version> {
        let header = header::write(self.context, &mut self.out, module, has_lines)?;
        self.tables.is_shader = header.is_shader;
        self.tables.lines.is_enabled = has_lines;
        Ok(header.version)
    }

    /// Writes the decorations that depend on all the types, and returns the module.
    pub fn finish(mut self, module: Op<'c>) -> Result<TypedBuilder, Failure> {
        self.tables.types.blocks.decorate(&mut self.out.module).at(module)?;
        Ok(self.out)
    }

    /// Returns the id of `ty`, and declares it if it is new.
    #[inline]
    pub fn type_id(&mut self, ty: Type<'c>) -> WriteResult<Id> {
        self.tables.types.id(&mut self.out, ty)
    }

    /// Makes `id` stand for `ty`, an MLIR type that has no direct equivalent in SPIR-V.
    pub fn bind_type(&mut self, ty: Type<'c>, id: Id) {
        self.tables.types.bind(ty, id);
    }

    /// Returns the id for a name or a symbol reference, and declares the symbol if it is new.
    pub fn symbol_id(&mut self, name: Attribute<'c>) -> WriteResult<Id> {
        self.tables.symbol_id(&mut self.out, name)
    }

    /// Returns the id of `value`, or an `OpUndef` if it has none.
    #[inline]
    pub fn value_id(&mut self, value: Value<'c>) -> WriteResult<Id> {
        self.tables.value_id(&mut self.out, value)
    }

    /// Makes `id` stand for `value` from now on.
    pub fn bind(&mut self, value: Value<'c>, id: Id) {
        self.tables.bind(value, id);
    }

    /// Writes everything that is directly in `module`.
    pub fn symbols(&mut self, module: Op<'c>, others: Others<'_, 'c>) -> Result<(), Failure> {
        let (mut size_functions, mut plain) = (Vec::new(), Vec::new());
        for op in module.children() {
            if !self.tables.symbols.import_instruction(self.context, op).at(op)? {
                (if is_size_function(op) { &mut size_functions } else { &mut plain }).push(op);
            }
        }
        sizes::write_all(&mut self.out, &mut self.tables, &size_functions)?;
        // Whether one variable's struct can be a `Block` depends on the types of all the others, so
        // those are declared first.
        for &op in plain.iter().filter(|op| op.name() == ops::spirv::GLOBAL_VARIABLE) {
            op.type_attribute("type").map(|ty| self.type_id(ty)).transpose().at(op)?;
        }
        for op in plain {
            match op.name() {
                _ if others.declaration(self, op)? => {}
                ops::spirv::ARM_GRAPH => self.graph(op)?,
                _ if op.is_function() => self.function(op, others)?,
                ops::spirv::ENTRY_POINT | ops::spirv::ARM_GRAPH_ENTRY_POINT => {
                    entry_points::entry_point(&mut self.out, &mut self.tables, op).at(op)?
                }
                ops::spirv::EXECUTION_MODE => {
                    entry_points::execution_mode(&mut self.out, &mut self.tables, op).at(op)?
                }
                ops::spirv::CONSTANT
                | ops::spirv::EXT_CONSTANT_COMPOSITE_REPLICATE
                | ops::spirv::UNDEF => self.op(op, others)?,
                _ => _ = required(op, SYMBOL_NAME).and_then(|name| self.symbol_id(name)).at(op)?,
            }
        }
        Ok(())
    }

    /// Writes a function, with its body if it has one.
    fn function(&mut self, op: Op<'c>, others: Others<'_, 'c>) -> Result<(), Failure> {
        self.tables.clear_values();
        self.branches.clear();
        let Some(entry) = op.blocks().next() else {
            return function::declaration(&mut self.out, &mut self.tables, op).at(op);
        };
        // The signature is held back, because writing the body may add other functions.
        let mut head = function::signature(&mut self.out, &mut self.tables, op).at(op)?;
        self.out.label = self.out.module.new_id();
        head.push(Opcode::Label, &[self.out.label]).at(op)?;
        if !others.body(self, op)? {
            let terminator = self.block_ops(entry, None, others)?;
            self.blocks_after(terminator, others)?;
        }
        let mut functions = std::mem::take(&mut self.out.module.functions);
        functions.0.append(&mut head.0);
        self.branches.finish_body(&mut self.out, &mut self.tables, &mut functions).at(op)?;
        self.out.module.functions = functions;
        Ok(())
    }

    /// Writes a graph of `SPV_ARM_graph`.
    fn graph(&mut self, op: Op<'c>) -> Result<(), Failure> {
        self.tables.clear_values();
        self.branches.clear();
        graph::inputs(&mut self.out, &mut self.tables, op).at(op)?;
        for inner in op.children() {
            match inner.name() {
                ops::spirv::ARM_GRAPH_OUTPUTS => {
                    graph::outputs(&mut self.out, &mut self.tables, inner).at(inner)?
                }
                _ => self.op(inner, &mut OnlySpirv)?,
            }
        }
        self.out.code.push(Opcode::GraphEndARM, &[]).at(op)?;
        self.out.module.graphs.0.append(&mut self.out.code.0);
        Ok(())
    }

    /// Writes an op in a function, with all that is inside it.
    pub fn op(&mut self, op: Op<'c>, others: Others<'_, 'c>) -> Result<(), Failure> {
        match self.tables.kinds.of(op) {
            Some(Kind::Regular(info)) => {
                instructions::regular(&mut self.out, &mut self.tables, op, info, &[])
            }
            Some(Kind::Special(info, special)) => {
                instructions::special(&mut self.out, &mut self.tables, op, info, special)
            }
            Some(kind @ (Kind::Selection | Kind::Loop)) => {
                return self.construct(op, kind == Kind::Loop, others);
            }
            Some(Kind::Branch | Kind::BranchConditional | Kind::Switch) => {
                let line = self.tables.lines.mark(&mut self.out, op, |out| &mut out.code);
                line.and_then(|()| self.branches.branch(&mut self.out, &mut self.tables, op, None))
            }
            Some(Kind::Call) => instructions::call(&mut self.out, &mut self.tables, op),
            Some(kind) => instructions::global_value(&mut self.out, &mut self.tables, op, kind)
                .map(|id| self.bind(op.result(), id)),
            None => return others.op(self, op),
        }
        .at(op)
    }

    /// Writes a `spirv.mlir.selection` or a `spirv.mlir.loop`, and continues in its merge block.
    fn construct(
        &mut self,
        op: Op<'c>,
        is_loop: bool,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        let blocks = SmallVec::<[_; 8]>::from_iter(op.blocks());
        let [entry, .., merge_block] = blocks[..] else {
            return Ok(());
        };
        if self.depth == MAX_NESTING {
            return Err(over_limit!("it nests deeper than the limit of {MAX_NESTING} constructs"))
                .at(op);
        }
        self.depth += 1;
        let block = self.branches.reserve(&mut self.out, merge_block);
        let enums = &mut self.tables.enums;
        if is_loop && let [_, header, .., continue_block, _] = blocks[..] {
            self.branches.reserve(&mut self.out, header);
            let continue_target = Some(self.branches.reserve(&mut self.out, continue_block));
            let control = enums.of(op, "loop_control", &grammar::LOOP_CONTROL).at(op)?;
            let merge = Merge { op, block, continue_target, control };
            self.loop_blocks(entry, header, continue_block, merge, others)?;
        } else {
            let control = enums.of(op, "selection_control", &grammar::SELECTION_CONTROL).at(op)?;
            let merge = Merge { op, block, continue_target: None, control };
            continue_in_new_block(&mut self.out).at(op)?;
            let terminator = self.block_ops(entry, Some(merge), others)?;
            self.blocks_after(terminator, others)?;
        }
        self.depth -= 1;
        self.branches.start_block(&mut self.out, &mut self.tables, merge_block).at(op)?;
        // The results are the operands of `spirv.mlir.merge`, which needs no instruction.
        for (result, value) in op.results().zip(merge_block.ops().flat_map(Op::operands)) {
            let id = self.value_id(value).at(op)?;
            self.bind(result, id);
        }
        Ok(())
    }

    /// Writes the blocks of a loop up to its merge block. The continue block must come after the
    /// body.
    fn loop_blocks(
        &mut self,
        entry: Block<'c>,
        header: Block<'c>,
        continue_block: Block<'c>,
        merge: Merge<'c>,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        for branch in entry.ops() {
            self.branches.branch(&mut self.out, &mut self.tables, branch, None).at(branch)?;
        }
        self.branches.start_block(&mut self.out, &mut self.tables, header).at(merge.op)?;
        // The merge instruction must be in the block that the back edge goes to. If the header may
        // become several blocks, that instruction gets a block of its own, ahead of the header's
        // ops.
        let is_one_block = header.ops().all(|op| match self.tables.kinds.of(op) {
            Some(Kind::Selection | Kind::Loop | Kind::Switch) => false,
            Some(Kind::Branch | Kind::BranchConditional) => true,
            // Another dialect's op may need blocks of its own.
            kind => kind.is_some() && op.next().is_some(),
        });
        if !is_one_block {
            merge_instruction(&mut self.out, &mut self.tables, merge)
                .and_then(|()| continue_in_new_block(&mut self.out))
                .at(merge.op)?;
        }
        let last = self.block_ops(header, is_one_block.then_some(merge), others)?;
        self.blocks_after(last, others)?;
        self.branches.start_block(&mut self.out, &mut self.tables, continue_block).at(merge.op)?;
        let last = self.block_ops(continue_block, None, others)?;
        self.blocks_after(last, others)
    }

    /// Writes the unclaimed blocks that `terminator` leads to. The order is depth first, so that
    /// each block's `OpLabel` comes after those of its dominators, which SPIR-V requires and
    /// `spirv-val` checks.
    fn blocks_after(
        &mut self,
        terminator: Option<Op<'c>>,
        others: Others<'_, 'c>,
    ) -> Result<(), Failure> {
        let mut pending = SmallVec::<[_; 8]>::new();
        let mut last = terminator;
        loop {
            let known = pending.len();
            pending
                .extend(last.iter().flat_map(|&op| op.successors().map(move |block| (op, block))));
            // `pending` is a stack, so this has the first successor written first.
            pending[known..].reverse();
            let Some((branch, block)) = pending.pop() else {
                return Ok(());
            };
            last = None;
            if self.branches.claim(&mut self.out, block) {
                self.branches.start_block(&mut self.out, &mut self.tables, block).at(branch)?;
                last = self.block_ops(block, None, others)?;
            }
        }
    }

    /// Writes the ops of `block`, and returns its terminator. If the block is the header of a
    /// construct, `merge` goes before its branch.
    fn block_ops(
        &mut self,
        block: Block<'c>,
        merge: Option<Merge<'c>>,
        others: Others<'_, 'c>,
    ) -> Result<Option<Op<'c>>, Failure> {
        let mut last = None;
        for op in block.ops() {
            // A header that only returns selects nothing, and so has no merge instruction.
            match merge.filter(|_| op.next().is_none() && op.successors().next().is_some()) {
                Some(merge) => {
                    self.branches.branch(&mut self.out, &mut self.tables, op, Some(merge)).at(op)?
                }
                None => self.op(op, others)?,
            }
            last = Some(op);
        }
        Ok(last)
    }
}
