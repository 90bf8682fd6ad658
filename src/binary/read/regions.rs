//! Builds a function's regions, blocks and branches from the planner's nodes.

use std::ops::Range;

use smallvec::SmallVec;

use super::blocks::{Blocks, switch_cases};
use super::recompute::MAX_ROUNDS;
use super::{Read, Reader};
use crate::mlir::{Block, Location, NewOp, Op, Type, Value, ops};
use crate::spirv::flow::{
    self, Argument, Exit, FLAG_TYPE, Fault, MAX_ADDED_ARGUMENTS, MAX_NESTING, Region, Step, Target,
    Typed,
};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, Scalar, grammar};

struct Plan<'p> {
    blocks: &'p Blocks<'p>,
    regions: Vec<Region>,
}

impl<'c> Reader<'_, 'c> {
    pub(super) fn body(&mut self, function: Op<'c>, entry: Block<'c>, body: Range<usize>) -> Read {
        let mut structurize = self.structurize;
        for _ in 0..MAX_ROUNDS {
            let (blocks, mut graph) = Blocks::of(
                self.index,
                self.cursor.extent.clone(),
                body.clone(),
                &self.cursor.recomputed,
            )?;
            graph.iter_mut().filter(|_| !structurize).for_each(|block| block.merge = None);
            match flow::plan(&mut graph, &blocks, &mut self.cursor.last_id) {
                Ok(regions) if self.cursor.recomputed.add_from(&regions, self.index) => {}
                Ok(regions) => {
                    drop(graph);
                    return self.region(
                        &Plan { blocks: &blocks, regions },
                        0,
                        function,
                        Some(entry),
                        &[],
                    );
                }
                // Only a shader must be structured; a kernel's merge instructions are hints.
                Err(Fault::Unstructured(_))
                    if structurize && self.index.capabilities.contains(&"Kernel") =>
                {
                    structurize = false
                }
                Err(Fault::Unstructured(0)) => {
                    return Err(blocks.label(0).fail("the first block cannot be branched to"));
                }
                Err(Fault::Unstructured(block)) => {
                    let cause = "its block is entered from outside its construct; --spirv-structurize-control-flow=false reads it as it is";
                    return Err(blocks.label(block).fail(cause));
                }
                Err(Fault::TooManyValues(block)) => {
                    return Err(blocks.label(block).fail(format_args!("the early exits of its construct carry more than the limit of {MAX_ADDED_ARGUMENTS} values; --spirv-structurize-control-flow=false reads it as it is")));
                }
                Err(Fault::TooDeep(block)) => {
                    return Err(blocks.label(block).fail(format_args!(
                        "it nests deeper than the limit of {MAX_NESTING} constructs"
                    )));
                }
            }
        }
        Err(self.index.binary.at(self.cursor.extent.start).fail(format_args!(
            "the pointers that leave its constructs are not settled within the limit of \
             {MAX_ROUNDS} rounds; --spirv-structurize-control-flow=false reads it as it is"
        )))
    }

    fn planned_type(&mut self, id: Id, user: Instruction) -> Read<Type<'c>> {
        match id {
            FLAG_TYPE => Ok(self.context.mlir_type(&Scalar::Bool.into())),
            _ => self.ty(id, user),
        }
    }

    fn types_of<'t>(
        &mut self,
        values: impl IntoIterator<Item = &'t Typed>,
        user: Instruction,
    ) -> Read<SmallVec<[Type<'c>; 4]>> {
        values.into_iter().map(|value| self.planned_type(value.ty, user)).collect()
    }

    fn bind<'t>(
        &mut self,
        ids: impl IntoIterator<Item = &'t Typed>,
        values: impl Iterator<Item = Value<'c>>,
    ) -> Read {
        for (typed, value) in ids.into_iter().zip(values) {
            self.check_undecorated(typed.id).or_else(|error| match self.index.find(typed.id) {
                Some(source) if source.opcode() == Opcode::Phi => Err(error),
                _ => Ok(()),
            })?;
            self.cursor.values.insert(typed.id, value);
        }
        Ok(())
    }

    /// Fills the one region of `op`. A function has its `entry` block already. If there are
    /// `variables`, the region's results go in those.
    fn region(
        &mut self,
        plan: &Plan,
        number: usize,
        op: Op<'c>,
        entry: Option<Block<'c>>,
        variables: &[Value<'c>],
    ) -> Read {
        let region = &plan.regions[number];
        let (header, own_line) = (plan.blocks.label(region.header), self.cursor.line);
        let mut listed = SmallVec::<[_; 8]>::from_iter(0..region.nodes.len());
        listed[1..].sort_by_key(|&node| region.nodes[node].rank);
        let mut made = SmallVec::<[_; 8]>::new();
        for node in listed {
            let types = self.types_of(&region.nodes[node].parameters, header)?;
            made.push((
                node,
                entry
                    .filter(|_| node == 0)
                    .unwrap_or_else(|| op.append_block(&types, self.unknown)),
            ));
        }
        made.sort_unstable_by_key(|&(node, _)| node);
        let mut blocks = SmallVec::<[_; 8]>::from_iter(made.into_iter().map(|(_, block)| block));
        if entry.is_none() {
            let types =
                self.types_of(region.parameters.iter().filter(|_| variables.is_empty()), header)?;
            blocks.push(op.append_block(&types, self.unknown));
        }
        for (node, &block) in region.nodes.iter().zip(&blocks) {
            self.cursor.block = block;
            self.bind(&node.parameters, block.arguments())?;
            node.parameters.iter().try_for_each(|it| self.keep_non_uniform(it.id, header))?;
            for &step in &node.steps {
                self.step(plan, step, header)?;
            }
            let is_entry = entry.is_none() && block == blocks[0];
            let stored = self.store_results(&node.exit, region, variables, header)?;
            self.exit(
                plan,
                stored.as_ref().unwrap_or(&node.exit),
                &blocks,
                header,
                if is_entry { own_line } else { self.unknown },
            )?;
        }
        if let Some(&merge) = blocks.get(region.nodes.len()) {
            (self.cursor.block, self.cursor.line) = (merge, own_line);
            let mut results = Vec::from_iter(merge.arguments());
            for value in region.passed.iter().filter(|_| variables.is_empty()) {
                results.push(self.planned_value(value.id, header)?);
            }
            self.insert(NewOp::new(ops::spirv::MLIR_MERGE, &results), header);
        }
        Ok(())
    }

    fn step(&mut self, plan: &Plan, step: Step, user: Instruction) -> Read {
        match step {
            Step::Body(block) => {
                self.cursor.line = self.unknown;
                let body =
                    plan.blocks.label(block).end()..plan.blocks.sources[block].body_end as usize;
                self.index
                    .binary
                    .instructions(body)
                    .try_for_each(|instruction| self.instruction(instruction))
            }
            Step::Bind { new, old } => {
                let value = self.planned_value(old, user)?;
                self.cursor.values.insert(new, value);
                self.keep_non_uniform(new, user)
            }
            Step::Region(number) => self.construct(plan, number),
        }
    }

    fn set_line_at_end(&mut self, plan: &Plan, block: usize) -> Read {
        let line = Some(plan.blocks.sources[block].line as usize).filter(|&offset| offset > 0);
        self.set_line(line.map(|offset| self.index.binary.at(offset)))
    }

    fn construct(&mut self, plan: &Plan, number: usize) -> Read {
        let region = &plan.regions[number];
        let merge = self.index.binary.at(plan.blocks.sources[region.header].body_end as usize);
        let (name, control) = if merge.opcode() == Opcode::LoopMerge {
            // The hints that take a number have no place in the dialect.
            let flags =
                merge.leading::<3>()?.0[2] & !grammar::LOOP_CONTROL.flags_with_lost_operands();
            // MLIR parses only one of the rest. The lowest says whether to unroll.
            let flags = flags & flags.wrapping_neg();
            (
                ops::spirv::MLIR_LOOP,
                ("loop_control", self.enum_case(&grammar::LOOP_CONTROL, flags, merge)?),
            )
        } else {
            (
                ops::spirv::MLIR_SELECTION,
                (
                    "selection_control",
                    self.enum_case(&grammar::SELECTION_CONTROL, merge.words[1], merge)?,
                ),
            )
        };
        let results = || region.parameters.iter().chain(&region.passed);
        let mut types = self.types_of(results(), merge)?;
        let variables = match self.has_construct_results {
            true => Vec::new(),
            false => self.result_variables(&std::mem::take(&mut types), merge)?,
        };
        self.set_line_at_end(plan, region.header)?;
        let op = self.insert(
            NewOp::new(name, &[]).attributes(&[control]).results(&types).empty_region(),
            merge,
        );
        let outer = self.cursor.block;
        self.region(plan, number, op, None, &variables)?;
        self.cursor.block = outer;
        let loaded = self.load_results(&variables, merge)?;
        self.bind(results(), op.results().chain(loaded))?;
        // A result that is only passed on is written as the id that it was inside.
        let mut renamed =
            region.parameters.iter().chain(region.passed.iter().filter(|_| !variables.is_empty()));
        renamed.try_for_each(|it| self.keep_non_uniform(it.id, merge))
    }

    /// `line` is for a branch that the binary does not have.
    fn exit(
        &mut self,
        plan: &Plan,
        exit: &Exit,
        blocks: &[Block<'c>],
        header: Instruction,
        line: Location<'c>,
    ) -> Read {
        self.cursor.line = line;
        let original = exit
            .block
            .map(|block| self.index.binary.at(plan.blocks.sources[block].terminator as usize));
        exit.block.map(|block| self.set_line_at_end(plan, block)).transpose()?;
        let source = original.unwrap_or(header);
        if exit.edges.is_empty() {
            return self.instruction(source);
        }
        let mut operands = SmallVec::<[_; 4]>::new();
        operands.extend(exit.operand.map(|id| self.planned_value(id, source)).transpose()?);
        for &argument in exit.edges.iter().flat_map(|edge| &edge.arguments) {
            operands.push(self.argument(argument, source)?);
        }
        let successors =
            SmallVec::<[_; 2]>::from_iter(exit.edges.iter().map(|edge| match edge.to {
                Target::Node(node) => blocks[node],
                Target::Merge(_) => blocks[blocks.len() - 1],
            }));
        let counts = SmallVec::<[_; 2]>::from_iter(
            exit.edges.iter().map(|edge| edge.arguments.len() as i32),
        );
        let segments = || {
            (
                "operandSegmentSizes",
                self.context.dense_words(&[1, counts[0], counts[1..].iter().sum()]),
            )
        };
        let mut attributes = SmallVec::<[_; 3]>::new();
        let name = match (exit.operand, original.map(Instruction::opcode)) {
            (None, _) => ops::spirv::BRANCH,
            (_, Some(Opcode::Switch)) => {
                for operand in &mut operands[1..] {
                    *operand = self.lone_result(*operand, source)?;
                }
                attributes.extend([
                    segments(),
                    ("case_operand_segments", self.context.dense_words(&counts[1..])),
                ]);
                attributes.extend(self.case_numbers(source)?.map(|numbers| ("literals", numbers)));
                ops::spirv::SWITCH
            }
            _ => {
                attributes.push(segments());
                let weights =
                    original.map(|it| &it.words[3..]).filter(|weights| !weights.is_empty());
                attributes
                    .extend(weights.map(|weights| ("branch_weights", self.word_list(weights))));
                ops::spirv::BRANCH_CONDITIONAL
            }
        };
        self.insert(
            NewOp::new(name, &operands).successors(&successors).attributes(&attributes),
            source,
        );
        Ok(())
    }

    /// MLIR prints one of several results as `%0#1`, which it cannot parse among a switch's arguments.
    fn lone_result(&mut self, value: Value<'c>, user: Instruction) -> Read<Value<'c>> {
        if value.defining_op().is_none_or(|op| op.results().nth(1).is_none()) {
            return Ok(value);
        }
        let holder = match self.context.spirv_type(value.ty()).map_err(|limit| user.fail(limit))? {
            // Logical addressing allows no pointer in an array.
            spirv::Type::Pointer(_, class)
                if class != spirv::StorageClass::PhysicalStorageBuffer =>
            {
                return Ok(value);
            }
            ty => self.make_type(&ty.array(Some(1), 0), user)?,
        };
        let held = [self
            .insert(NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &[value]).result(holder), user)
            .result()];
        let first = [("indices", self.word_list(&[0]))];
        Ok(self
            .insert(
                NewOp::new(ops::spirv::COMPOSITE_EXTRACT, &held)
                    .attributes(&first)
                    .result(value.ty()),
                user,
            )
            .result())
    }

    fn case_numbers(&mut self, switch: Instruction) -> Read<Option<crate::mlir::Attribute<'c>>> {
        let (ty, cases) = switch_cases(self.index, switch)?;
        let numbers = Vec::from_iter(cases.into_iter().map(|(number, _)| number));
        match self.open_type(ty, switch)? {
            spirv::Type::Scalar(scalar) if !numbers.is_empty() => self
                .dense(
                    scalar,
                    &numbers,
                    &format_args!("vector<{}x{scalar}>", numbers.len()),
                    switch,
                )
                .map(Some),
            _ => Ok(None),
        }
    }

    pub(super) fn argument(&mut self, argument: Argument, user: Instruction) -> Read<Value<'c>> {
        let (name, ty, value) = match argument {
            Argument::Id(id) => return self.planned_value(id, user),
            Argument::Undefined(ty) => (ops::spirv::UNDEF, ty, None),
            Argument::Flag(flag) => (
                ops::spirv::CONSTANT,
                FLAG_TYPE,
                Some(("value", self.number(Scalar::Bool, flag.into(), user)?)),
            ),
        };
        let ty = self.planned_type(ty, user)?;
        Ok(self
            .insert_unlocated(NewOp::new(name, &[]).attributes(value.as_slice()).result(ty), user)
            .result())
    }
}
