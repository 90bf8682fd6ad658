//! Reads a function: its signature, and then its body.
//!
//! The body is read in three steps. [`blocks`](super::blocks) finds its graph, [`flow`] plans its
//! regions, and [`regions`](super::regions) builds them. A plan is made again if it would pass a
//! pointer out of a region, or if an OpenCL kernel turns out not to be structured.

use std::ops::Range;

use super::blocks::Blocks;
use super::decorations::{parameter_attributes, parameter_decoration};
use super::error::{ReadResult, not_in_dialect, past_limit};
use super::index::Role;
use super::instructions::InstructionReader;
use super::recompute::MAX_ROUNDS;
use super::regions::Plan;
use super::types::TypeReader;
use super::variables::LateInitializers;
use crate::mlir::{Attribute, AttributeExt, Block, NewOp, Op, SYMBOL_NAME, ops};
use crate::spirv::flow::{self, Fault, MAX_ADDED_ARGUMENTS, MAX_NESTING};
use crate::spirv::grammar;
use crate::spirv::words::{Id, Opcode, ReadError};

/// The advice in the error for a function whose control flow cannot become regions.
const REMEDY: &str = "--spirv-structurize-control-flow=false reads it as it is";

/// Reads the functions of one module.
pub struct FunctionReader {
    /// Whether merge instructions become regions.
    pub structurize: bool,
    /// Whether selections and loops can have results in this build of MLIR.
    pub has_construct_results: bool,
    /// The last id that the planner has made up, for a value that the binary does not have.
    pub last_id: Id,
}

impl FunctionReader {
    /// Reads the function whose words are `extent`. If it is an entry point, it starts with a store
    /// for each initializer that `late` has for it.
    pub fn read<'c>(
        &mut self,
        reader: &mut InstructionReader<'_, 'c>,
        late: &LateInitializers,
        extent: Range<usize>,
    ) -> ReadResult {
        let source = reader.index.binary.at(extent.start);
        let [result, id, control, type_id] = source.exactly()?;
        let declared = &reader.index.expect(type_id, Opcode::TypeFunction, source)?.words[1..];
        let (mut parameters, mut body) = (Vec::new(), extent.end..extent.end);
        for instruction in reader.index.binary.instructions(source.end()..extent.end) {
            match instruction.opcode() {
                Opcode::FunctionParameter => parameters.push(instruction),
                _ if reader.index.role(instruction)? == Role::Ignored => {}
                _ => {
                    body.start = instruction.offset;
                    break;
                }
            }
        }
        if !declared
            .iter()
            .eq([&result].into_iter().chain(parameters.iter().map(|it| &it.words[0])))
        {
            return Err(source.fail("its result and parameters are not those of its type"));
        }
        let inputs: Vec<_> =
            parameters.iter().map(|&it| reader.ty(it.words[0], it)).collect::<ReadResult<_>>()?;
        let result = reader.result_type(result, source)?;
        let mut attributes = vec![
            (
                "function_type",
                Attribute::of_type(
                    reader.globals.builder.context.function_type(&inputs, result.as_slice()),
                ),
            ),
            (SYMBOL_NAME, reader.globals.builder.names.of(id, "fn").name),
            (
                "function_control",
                reader.globals.builder.attributes.enum_case(
                    &grammar::FUNCTION_CONTROL,
                    control,
                    source,
                )?,
            ),
        ];
        let mut decorations = Vec::new();
        for &parameter in &parameters {
            let [ty, id] = parameter.exactly()?;
            decorations.push(parameter_decoration(
                reader.index,
                id,
                &reader.open_type(ty, parameter)?,
            )?);
        }
        attributes.extend(parameter_attributes(
            &reader.globals.builder.attributes,
            &decorations,
            source,
        )?);
        let op = reader.globals.builder.declare(
            NewOp::new(ops::spirv::FUNC, &[]).attributes(&attributes).empty_region(),
            source,
            reader.globals.builder.unknown,
        );
        reader.globals.builder.decorate(op, id)?;
        if body.is_empty() {
            return Ok(());
        }
        let entry = reader.enter(op, &inputs, extent);
        for ((&parameter, own), value) in parameters.iter().zip(decorations).zip(entry.arguments())
        {
            reader.values.insert(parameter.words[1], value);
            if own != Some(khronos::Decoration::NonUniform as u32) {
                reader.keep_non_uniform(parameter.words[1], parameter)?;
            }
        }
        for (variable, value) in late.of(&mut reader.globals, id)? {
            let operands = [reader.value(variable, source)?, reader.value(value, source)?];
            reader.insert(NewOp::new(ops::spirv::STORE, &operands), source);
        }
        self.body(reader, op, entry, body)
    }

    /// Plans and builds the blocks in the words `body`, starting in the block `entry`.
    fn body<'c>(
        &mut self,
        reader: &mut InstructionReader<'_, 'c>,
        function: Op<'c>,
        entry: Block<'c>,
        body: Range<usize>,
    ) -> ReadResult {
        let (index, mut structurize) = (reader.index, self.structurize);
        for _ in 0..MAX_ROUNDS {
            let (blocks, mut graph) =
                Blocks::of(index, reader.extent.clone(), body.clone(), &reader.recomputed)?;
            if !structurize {
                graph.iter_mut().for_each(|block| block.merge = None);
            }
            match flow::plan(&mut graph, &blocks, &mut self.last_id) {
                Ok(regions) if reader.recomputed.add_from(&regions, index) => {}
                Ok(regions) => {
                    drop(graph);
                    let has_construct_results = self.has_construct_results;
                    let plan = Plan { blocks: &blocks, regions, has_construct_results };
                    return plan.region(reader, 0, function, Some(entry), &[]);
                }
                // Only a shader must be structured. In a kernel, merge instructions are hints.
                Err(Fault::Unstructured(_))
                    if structurize && index.capabilities.contains(&"Kernel") =>
                {
                    structurize = false
                }
                Err(fault) => return Err(planning_error(fault, &blocks)),
            }
        }
        Err(past_limit(
            index.binary.at(reader.extent.start),
            format_args!(
                "the pointers that leave its constructs are not settled within the limit of \
             {MAX_ROUNDS} rounds; {REMEDY}"
            ),
        ))
    }
}

/// Returns the error for a function that the planner has given up on.
fn planning_error(fault: Fault, blocks: &Blocks) -> ReadError {
    match fault {
        Fault::Unstructured(0) => blocks.label(0).fail("the first block cannot be branched to"),
        Fault::Unstructured(block) => not_in_dialect(
            blocks.label(block),
            format_args!("its block is entered from outside its construct; {REMEDY}"),
        ),
        Fault::TooManyValues(block) => past_limit(
            blocks.label(block),
            format_args!(
                "the early exits of its construct carry more than the limit of \
             {MAX_ADDED_ARGUMENTS} values; {REMEDY}"
            ),
        ),
        Fault::TooDeep(block) => past_limit(
            blocks.label(block),
            format_args!("it nests deeper than the limit of {MAX_NESTING} constructs"),
        ),
    }
}
