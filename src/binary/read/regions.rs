//! Builds the regions, blocks and branches of a function, by following the control-flow plan.
//!
//! SPIR-V marks a selection or a loop with a merge instruction among flat blocks, and a value that
//! is defined inside can be used after it. The dialect nests the blocks in the region of an op, and
//! such a value must be a result of that op:
//!
//! ```text
//! OpSelectionMerge %end None               %v = spirv.mlir.selection -> i32 {
//! OpBranchConditional %c %then %end          spirv.BranchConditional %c, ^then, ^end(%a)
//! %then = OpLabel                          ^then:
//! OpBranch %end                       =>     spirv.Branch ^end(%b)
//! %end = OpLabel                           ^end(%result):
//! %v = OpPhi %int %a %start %b %then         spirv.mlir.merge %result
//!                                          }
//! ```
//!
//! [`flow`](crate::spirv::flow) has made every decision, on ids alone. Each region of its plan is a
//! list of nodes, and each node becomes a block.

use smallvec::SmallVec;

use super::arguments::{argument, bind, types_of};
use super::attributes::Attributes;
use super::blocks::{Blocks, switch_cases};
use super::error::{ReadResult, past_limit};
use super::globals::Globals;
use super::instructions::InstructionReader;
use super::operands::OpReader;
use super::result_variables::{load_results, result_variables, store_results};
use super::types::TypeReader;
use crate::mlir::{Attribute, Block, Location, NewOp, Op, Value, ops};
use crate::spirv::flow::{Exit, Region, Step, Target};
use crate::spirv::words::{Instruction, Opcode};
use crate::spirv::{self, StorageClass, grammar};

/// The plan for one function.
pub struct Plan<'p> {
    pub blocks: &'p Blocks<'p>,
    /// The function's own region is the first.
    pub regions: Vec<Region>,
    /// Whether selections and loops can have results in this build of MLIR.
    pub has_construct_results: bool,
}

impl Plan<'_> {
    /// Fills the one region of `op` from the region `number` of the plan. A function has its
    /// `entry` block already. If there are `variables`, the region's results are stored in those.
    pub fn region<'c>(
        &self,
        reader: &mut InstructionReader<'_, 'c>,
        number: usize,
        op: Op<'c>,
        entry: Option<Block<'c>>,
        variables: &[Value<'c>],
    ) -> ReadResult {
        let (region, unknown) = (&self.regions[number], reader.builder().unknown);
        let (header, construct_line) = (self.blocks.label(region.header), reader.builder().line);
        let mut blocks = node_blocks(reader, region, op, entry, header)?;
        // A construct, unlike a function, ends in a merge block.
        if entry.is_none() {
            let results = region.parameters.iter().filter(|_| variables.is_empty());
            let types = types_of(reader, results, header)?;
            blocks.push(op.append_block(&types, unknown));
        }
        for (node, &block) in region.nodes.iter().zip(&blocks) {
            reader.builder().block = block;
            bind(reader, &node.parameters, block.arguments())?;
            node.parameters.iter().try_for_each(|it| reader.keep_non_uniform(it.id, header))?;
            for &step in &node.steps {
                self.step(reader, step, header)?;
            }
            let starts_construct = entry.is_none() && block == blocks[0];
            let line = if starts_construct { construct_line } else { unknown };
            let stored = store_results(reader, &node.exit, region, variables, header)?;
            self.exit(reader, stored.as_ref().unwrap_or(&node.exit), &blocks, header, line)?;
        }
        if let Some(&merge) = blocks.get(region.nodes.len()) {
            let builder = reader.builder();
            (builder.block, builder.line) = (merge, construct_line);
            let mut results = Vec::from_iter(merge.arguments());
            for value in region.passed.iter().filter(|_| variables.is_empty()) {
                results.push(reader.planned_value(value.id, header)?);
            }
            reader.insert(NewOp::new(ops::spirv::MLIR_MERGE, &results), header);
        }
        Ok(())
    }

    /// Emits one step of a node.
    fn step<'c>(
        &self,
        reader: &mut InstructionReader<'_, 'c>,
        step: Step,
        user: Instruction,
    ) -> ReadResult {
        match step {
            Step::Body(block) => {
                reader.builder().set_line(None)?;
                let body =
                    self.blocks.label(block).end()..self.blocks.sources[block].body_end as usize;
                reader
                    .index
                    .binary
                    .instructions(body)
                    .try_for_each(|instruction| reader.instruction(instruction))
            }
            Step::Bind { new, old } => {
                let value = reader.planned_value(old, user)?;
                reader.values.insert(new, value);
                reader.keep_non_uniform(new, user)
            }
            Step::Region(number) => self.construct(reader, number),
        }
    }

    /// Emits the selection or loop for the region `number`, and binds the ids that leave it.
    fn construct<'c>(&self, reader: &mut InstructionReader<'_, 'c>, number: usize) -> ReadResult {
        let region = &self.regions[number];
        let merge = reader.index.binary.at(self.blocks.sources[region.header].body_end as usize);
        let (name, control) = construct_op(&mut reader.builder().attributes, merge)?;
        let results = || region.parameters.iter().chain(&region.passed);
        let mut types = types_of(reader, results(), merge)?;
        let variables = match self.has_construct_results {
            true => Vec::new(),
            false => result_variables(reader, &std::mem::take(&mut types), merge)?,
        };
        self.set_line_at_end(reader, region.header)?;
        let op = reader.insert(
            NewOp::new(name, &[]).attributes(&[control]).results(&types).empty_region(),
            merge,
        );
        let outer = reader.builder().block;
        self.region(reader, number, op, None, &variables)?;
        reader.builder().block = outer;
        let loaded = load_results(reader, &variables, merge)?;
        bind(reader, results(), op.results().chain(loaded))?;
        // If the module is serialized again, a result in `passed` has the id of its value inside
        // the region, and so keeps its decorations. Any other result becomes a phi or a load, which
        // needs its `NonUniform` stated again.
        let mut renamed =
            region.parameters.iter().chain(region.passed.iter().filter(|_| !variables.is_empty()));
        renamed.try_for_each(|it| reader.keep_non_uniform(it.id, merge))
    }

    /// Emits the terminator of a node, in a region that has `blocks`. `line` is the location for a
    /// branch that the planner has added.
    fn exit<'c>(
        &self,
        reader: &mut InstructionReader<'_, 'c>,
        exit: &Exit,
        blocks: &[Block<'c>],
        header: Instruction,
        line: Location<'c>,
    ) -> ReadResult {
        reader.builder().line = line;
        let original = exit
            .block
            .map(|block| reader.index.binary.at(self.blocks.sources[block].terminator as usize));
        exit.block.map(|block| self.set_line_at_end(reader, block)).transpose()?;
        let source = original.unwrap_or(header);
        if exit.edges.is_empty() {
            return reader.instruction(source);
        }
        let mut operands = SmallVec::<[_; 4]>::new();
        operands.extend(exit.operand.map(|id| reader.planned_value(id, source)).transpose()?);
        for &passed in exit.edges.iter().flat_map(|edge| &edge.arguments) {
            operands.push(argument(reader, passed, source)?);
        }
        let successors =
            SmallVec::<[_; 2]>::from_iter(exit.edges.iter().map(|edge| match edge.to {
                Target::Node(node) => blocks[node],
                Target::Merge(_) => blocks[blocks.len() - 1],
            }));
        if original.is_some_and(|it| it.opcode() == Opcode::Switch) && exit.operand.is_some() {
            for operand in &mut operands[1..] {
                *operand = lone_result(reader, *operand, source)?;
            }
        }
        let (name, attributes) = branch_op(reader, exit, original)?;
        let branch = NewOp::new(name, &operands).successors(&successors).attributes(&attributes);
        reader.insert(branch, source);
        Ok(())
    }

    /// Sets the location that is in effect at the end of the binary's block `block`.
    fn set_line_at_end<'c>(
        &self,
        reader: &mut InstructionReader<'_, 'c>,
        block: usize,
    ) -> ReadResult {
        let line = Some(self.blocks.sources[block].line as usize).filter(|&offset| offset > 0);
        let line = line.map(|offset| reader.index.binary.at(offset));
        reader.builder().set_line(line)
    }
}

/// An attribute of a new op, with its name.
type Named<'c> = (&'static str, Attribute<'c>);

/// Adds a block to `op` for each node of `region`, in the order of their ranks, and returns them
/// indexed by node. If `entry` is given, it is the block of the first node.
fn node_blocks<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    region: &Region,
    op: Op<'c>,
    entry: Option<Block<'c>>,
    header: Instruction,
) -> ReadResult<SmallVec<[Block<'c>; 8]>> {
    let mut order = SmallVec::<[_; 8]>::from_iter(0..region.nodes.len());
    order[1..].sort_by_key(|&node| region.nodes[node].rank);
    let mut blocks = SmallVec::<[_; 8]>::new();
    for node in order {
        let types = types_of(reader, &region.nodes[node].parameters, header)?;
        let append = || op.append_block(&types, reader.builder().unknown);
        blocks.push((node, entry.filter(|_| node == 0).unwrap_or_else(append)));
    }
    blocks.sort_unstable_by_key(|&(node, _)| node);
    Ok(blocks.into_iter().map(|(_, block)| block).collect())
}

/// Returns the name and the control attribute of the op for the instruction `merge`.
fn construct_op<'c>(
    attributes: &mut Attributes<'_, 'c>,
    merge: Instruction,
) -> ReadResult<(&'static str, Named<'c>)> {
    if merge.opcode() != Opcode::LoopMerge {
        let control = attributes.enum_case(&grammar::SELECTION_CONTROL, merge.words[1], merge)?;
        return Ok((ops::spirv::MLIR_SELECTION, ("selection_control", control)));
    }
    // The hints that take a number have no place in the dialect, and MLIR can parse only one of the
    // others. The lowest set bit is kept, as it says whether to unroll.
    let ([_, _, flags], _) = merge.leading()?;
    let flags = flags & !grammar::LOOP_CONTROL.flags_with_unsupported_operands();
    let control =
        attributes.enum_case(&grammar::LOOP_CONTROL, flags & flags.wrapping_neg(), merge)?;
    Ok((ops::spirv::MLIR_LOOP, ("loop_control", control)))
}

/// Returns the name and the attributes of the branch for `exit`. `original` is its instruction,
/// unless the planner has added it.
fn branch_op<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    exit: &Exit,
    original: Option<Instruction>,
) -> ReadResult<(&'static str, SmallVec<[Named<'c>; 3]>)> {
    let mut attributes = SmallVec::new();
    if exit.operand.is_none() {
        return Ok((ops::spirv::BRANCH, attributes));
    }
    // The operands are the condition or selector, those of the first edge, and those of the rest.
    let counts =
        SmallVec::<[_; 2]>::from_iter(exit.edges.iter().map(|edge| edge.arguments.len() as i32));
    let context = reader.builder().context;
    let segments = [1, counts[0], counts[1..].iter().sum()];
    attributes.push(("operandSegmentSizes", context.dense_words(&segments)));
    if let Some(switch) = original.filter(|it| it.opcode() == Opcode::Switch) {
        attributes.push(("case_operand_segments", context.dense_words(&counts[1..])));
        attributes.extend(case_numbers(reader, switch)?.map(|numbers| ("literals", numbers)));
        return Ok((ops::spirv::SWITCH, attributes));
    }
    if let Some(weights @ [_, ..]) = original.map(|it| &it.words[3..]) {
        attributes.push(("branch_weights", reader.builder().attributes.words(weights)));
    }
    Ok((ops::spirv::BRANCH_CONDITIONAL, attributes))
}

/// If `value` is one of several results of an op, returns a copy that is its op's only result, made
/// by putting it in an array and taking it out again. MLIR prints one of several results as `%0#1`,
/// which it cannot parse among the arguments of a switch.
fn lone_result<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    value: Value<'c>,
    user: Instruction,
) -> ReadResult<Value<'c>> {
    if value.defining_op().is_none_or(|op| op.results().nth(1).is_none()) {
        return Ok(value);
    }
    let Globals { builder, types, .. } = &reader.globals;
    let ty = builder.context.spirv_type(value.ty()).map_err(|limit| past_limit(user, limit))?;
    // Logical addressing allows no pointer in an array.
    if matches!(ty, spirv::Type::Pointer(_, class) if class != StorageClass::PhysicalStorageBuffer)
    {
        return Ok(value);
    }
    let (elements, array_type) = ([value], types.make(&ty.array(Some(1), 0), user)?);
    let construct = NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &elements).result(array_type);
    let array = [builder.insert(construct, user).result()];
    let first = [("indices", builder.attributes.words(&[0]))];
    let extract = NewOp::new(ops::spirv::COMPOSITE_EXTRACT, &array).attributes(&first);
    Ok(builder.insert(extract.result(value.ty()), user).result())
}

/// Returns the attribute that lists the cases of `switch`, or `None` if it has only a default.
fn case_numbers<'c>(
    reader: &mut InstructionReader<'_, 'c>,
    switch: Instruction,
) -> ReadResult<Option<Attribute<'c>>> {
    let (ty, cases) = switch_cases(reader.index, switch)?;
    let numbers = Vec::from_iter(cases.into_iter().map(|(number, _)| number));
    match reader.open_type(ty, switch)? {
        spirv::Type::Scalar(scalar) if !numbers.is_empty() => {
            let vector = format!("vector<{}x{scalar}>", numbers.len());
            reader.builder().attributes.dense(scalar, &numbers, &vector, switch).map(Some)
        }
        _ => Ok(None),
    }
}
