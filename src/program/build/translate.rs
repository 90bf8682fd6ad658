//! Numbers the values, regions and symbols of host code.

use rustc_hash::FxHashMap;

use super::kernels::Launches;
use super::opcode::{Translation, opcode_of, operands_of, with_operands};
use super::types::{constant_bytes, element_of, lane_of, shaped_of};
use super::{Builder, Result, functions, name_of};
use crate::mlir::{
    AttributeExt, AttributeLike, Block, Op, Printed, Type, TypeExt, TypeLike, TypeParts, Value, ops,
};
use crate::passes::strided_view::Mixed;
use crate::program::Global;
use crate::program::code::{
    self, Function, Instruction, Library, MemoryOp, Opcode, Parameter, Shaped, Slot,
};

/// The runtime goes into regions by recursion, and so does this.
const MAX_NESTING: usize = 256;

struct Translator<'b, 's, 'c> {
    builder: &'b mut Builder<'s, 'c>,
    launches: Launches<'c>,
    /// Those that have a body, by number.
    functions: FxHashMap<String, usize>,
    symbols: FxHashMap<String, Op<'c>>,
    globals: FxHashMap<Op<'c>, usize>,
    /// Of the function that is being translated.
    slots: FxHashMap<Value<'c>, Slot>,
    slot_count: usize,
    regions: Vec<code::Region>,
}

impl<'c> Builder<'_, 'c> {
    pub(super) fn translate(
        &mut self,
        root: Op<'c>,
        launches: Launches<'c>,
        is_entry: impl Fn(&Op) -> bool,
    ) -> Result {
        let (all, context) = (functions(root), self.context);
        let (globals, slots, slot_count, regions) = Default::default();
        let functions = all.iter().map(|&it| name_of(it)).zip(0..).collect();
        let symbols = root.children().map(|op| (name_of(op), op)).collect();
        let mut it = Translator {
            builder: self,
            launches,
            functions,
            symbols,
            globals,
            slots,
            slot_count,
            regions,
        };
        for function in all {
            it.region(function.blocks().collect(), 0)?;
            let (inputs, results) = function.signature();
            let parameter = |ty: Type<'c>| match element_of(ty) {
                Some(element) => Ok(Parameter {
                    ty: Shaped { element, sizes: Vec::new(), layout: None },
                    is_value: true,
                }),
                None => shaped_of(context, ty)
                    .map(|ty| Parameter { ty, is_value: false })
                    .ok_or_else(|| {
                        function.fail(format_args!(
                            "no array can stand for {}; give the function ranked types",
                            ty.text()
                        ))
                    }),
            };
            let parameters = is_entry(&function).then(|| {
                results
                    .iter()
                    .filter(|ty| !ty.is_unranked_mem_ref())
                    .try_for_each(|&ty| parameter(ty).map(drop))?;
                inputs.into_iter().map(parameter).collect()
            });
            it.builder.program.functions.push(Function {
                name: name_of(function),
                parameters: parameters.transpose()?,
                results: results.into_iter().map(element_of).collect(),
                slots: std::mem::take(&mut it.slot_count),
                regions: std::mem::take(&mut it.regions),
            });
            it.slots = FxHashMap::default();
        }
        Ok(())
    }
}

impl<'c> Translator<'_, '_, 'c> {
    fn new_slot(&mut self) -> Slot {
        self.slot_count += 1;
        self.slot_count - 1
    }

    fn slot(&mut self, value: Value<'c>) -> Slot {
        let slot = self.slots.get(&value).copied().unwrap_or_else(|| self.new_slot());
        *self.slots.entry(value).or_insert(slot)
    }

    /// Gives its number.
    fn region(&mut self, blocks: Vec<Block<'c>>, depth: usize) -> Result<usize> {
        let (number, numbers) =
            (self.regions.len(), FxHashMap::from_iter(blocks.iter().copied().zip(0..)));
        self.regions.push(Vec::new());
        for block in blocks {
            let arguments = block.arguments().map(|it| self.slot(it)).collect();
            let (mut instructions, mut last_uses) = (Vec::new(), last_uses(block));
            for op in block.ops() {
                let (opcode, mixed) = self.translation(op, &numbers, depth)?;
                let (location, mut operands) = (self.builder.location(op.location()), Vec::new());
                for operand in mixed {
                    operands.push(match operand {
                        Mixed::Dynamic(value) => self.slot(value),
                        Mixed::Static(number) => {
                            let (opcode, slot) = (Opcode::Number(number as u64), self.new_slot());
                            let (operands, last_uses) = Default::default();
                            instructions.push(Instruction {
                                opcode,
                                operands,
                                results: vec![slot],
                                last_uses,
                                location,
                            });
                            slot
                        }
                    });
                }
                let results = op.results().map(|it| self.slot(it)).collect();
                let last_uses =
                    last_uses.remove(&op).into_iter().flatten().map(|it| self.slot(it)).collect();
                instructions.push(Instruction { opcode, operands, results, last_uses, location });
            }
            self.regions[number].push(code::Block { arguments, instructions });
        }
        Ok(number)
    }

    /// `blocks` numbers those of the op's own region.
    fn translation(
        &mut self,
        op: Op<'c>,
        blocks: &FxHashMap<Block<'c>, usize>,
        depth: usize,
    ) -> Result<Translation<'c>> {
        let unknown =
            || op.fail(format_args!("cannot run this form of '{}' in host code", op.name()));
        if depth == MAX_NESTING {
            return Err(
                op.fail(format_args!("regions nest past the limit of {MAX_NESTING} levels"))
            );
        }
        // An op that has two regions has at most one block in each.
        let mut single = |number| self.region(Vec::from_iter(op.blocks().nth(number)), depth + 1);
        let branch = |cases| Opcode::Branch {
            cases,
            targets: op.successors().map(|it| blocks[&it]).collect(),
        };
        let opcode = match op.name() {
            ops::scf::IF => Opcode::If([single(0)?, single(1)?]),
            ops::scf::WHILE => Opcode::While([single(0)?, single(1)?]),
            ops::scf::FOR => Opcode::For {
                body: single(0)?,
                counter: lane_of(op.operand(0).ty()).ok_or_else(unknown)?,
                is_unsigned: op.attribute("unsignedCmp").is_some(),
            },
            ops::scf::EXECUTE_REGION | ops::memref::ALLOCA_SCOPE => {
                Opcode::Region(self.region(op.blocks().collect(), depth + 1)?)
            }
            ops::cf::BR => branch(Vec::new()),
            ops::cf::COND_BR => branch(vec![0]),
            ops::cf::SWITCH => {
                let lane = lane_of(op.operand(0).ty()).ok_or_else(unknown)?;
                let cases =
                    op.attribute("case_values").and_then(AttributeExt::to_bits).unwrap_or_default();
                branch(cases.into_iter().map(|case| lane.wrap(case)).collect())
            }
            ops::func::CALL => self.call(op)?,
            ops::memref::GET_GLOBAL => Opcode::Memory(MemoryOp::Global(self.global(op)?)),
            ops::gpu::LAUNCH_FUNC => {
                return self
                    .launches
                    .remove(&op)
                    .map(|it| with_operands(it.0, it.1))
                    .ok_or_else(unknown);
            }
            _ => return opcode_of(self.builder.context, op).ok_or_else(unknown),
        };
        Ok(with_operands(opcode, operands_of(op)))
    }

    fn call(&self, op: Op<'c>) -> Result<Opcode> {
        let name = op.string("callee").unwrap_or_default();
        let own = self.functions.get(&*name).map(|&number| Opcode::Call(number));
        own.or_else(|| library_function(&name, op)).ok_or_else(|| {
            op.fail(format_args!(
                "@{name} has no body, and is not as upstream's runner has it; that has printMemref*, fillResource*, \
                 print*, and rtclock"
            ))
        })
    }

    fn global(&mut self, op: Op<'c>) -> Result<usize> {
        let (global, context) =
            (self.symbols[&*op.string("name").unwrap_or_default()], self.builder.context);
        if let Some(&known) = self.globals.get(&global) {
            return Ok(known);
        }
        let (Some(ty), TypeParts::MemRef { element, .. }) =
            (shaped_of(context, op.result().ty()), op.result().ty().parts())
        else {
            return Err(global.fail("a program cannot hold a memref of this type"));
        };
        let count =
            ty.sizes.iter().flatten().fold(1_usize, |all, &size| all.saturating_mul(size as usize));
        let bytes = match global.attribute("initial_value") {
            None => {
                Err("it is external, and nothing is linked to a program; give it a value".into())
            }
            Some(value) if value.is_unit() => Ok(Vec::new()),
            Some(_) if ty.layout.is_some() => {
                Err("a global with an initial value must have the default layout".into())
            }
            Some(value) => constant_bytes(context, value, element, count),
        };
        let value = self.builder.add_data(&bytes.map_err(|cause| global.fail(cause))?);
        self.builder.program.globals.push(Global { ty, value });
        Ok(*self.globals.entry(global).or_insert(self.builder.program.globals.len() - 1))
    }
}

/// None unless upstream's runner has a function of this name and type.
fn library_function(name: &str, call: Op) -> Option<Opcode> {
    let (inputs, results) = (
        Vec::from_iter(call.operands().map(Value::ty)),
        Vec::from_iter(call.results().map(Value::ty)),
    );
    let element = |ty: Type| {
        if let TypeParts::MemRef { element, .. } = ty.parts() { element_of(element) } else { None }
    };
    let text = |text: &str| Opcode::Print { value: None, text: text.into() };
    Some(match (name, &inputs[..], &results[..]) {
        ("rtclock", [], [time]) if time.is_f64() => Opcode::Library(Library::Clock),
        ("printFlops", [rate], []) if rate.is_f64() => Opcode::Library(Library::PrintFlops),
        ("printNewline", [], []) => text("\n"),
        ("printOpen", [], []) => text("( "),
        ("printClose", [], []) => text(" )"),
        ("printComma", [], []) => text(", "),
        ("printI64" | "printU64" | "printF32" | "printF64", &[ty], []) => {
            let lane = if name == "printU64" {
                crate::program::element::Lane::Unsigned(64)
            } else {
                lane_of(ty)?
            };
            lane_of(ty).map(|_| Opcode::Print {
                value: Some((lane.into(), Vec::new())),
                text: String::new(),
            })?
        }
        (_, &[ty], []) if name.starts_with("printMemref") && element(ty)?.lane.bits() <= 64 => {
            Opcode::Library(Library::PrintMemref {
                is_unranked: !ty.is_mem_ref(),
                has_data: !name.contains("Shape"),
            })
        }
        (_, &[ty, value], [])
            if name.starts_with("fillResource") && Some(element(ty)?) == element_of(value) =>
        {
            Opcode::Memory(MemoryOp::Fill)
        }
        _ => return None,
    })
}

/// For each op of `block`, the memrefs that are defined there and that no later op or other block uses.
fn last_uses(block: Block) -> FxHashMap<Op, Vec<Value>> {
    let (positions, mut last) =
        (FxHashMap::from_iter(block.ops().zip(0_usize..)), FxHashMap::<_, Vec<_>>::default());
    for op in block.ops() {
        for value in op.results().filter(|it| it.ty().is_mem_ref() || it.ty().is_unranked_mem_ref())
        {
            let users = value
                .uses()
                .into_iter()
                .map(|(user, _)| user.ancestors().find(|it| positions.contains_key(it)));
            if let Some(users) = users.collect::<Option<Vec<_>>>() {
                last.entry(users.into_iter().max_by_key(|it| positions[it]).unwrap_or(op))
                    .or_default()
                    .push(value);
            }
        }
    }
    last
}
