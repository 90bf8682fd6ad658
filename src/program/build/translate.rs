//! Turns the functions of host code into the interpreter's instructions.
//!
//! By now every op is one that the runtime interprets, and [`opcode`](super::opcode) knows most of
//! them. What is left is to number things: each value gets a register, each region and block a
//! position in its function, and each callee and global a position in the program. The last use of
//! a memref in its block is also noted. The runtime frees memory there, and ignores
//! `memref.dealloc`. If `@g` is the program's function 1:
//!
//! ```text
//! func.func @f(%n: index, %c: i1) {           region 0, with the arguments r0 and r1:
//!   %m = memref.alloc(%n) : memref<?xf32>       r2 = Memory(Allocate) r0
//!   scf.if %c {                                 If([1, 2]) r1, which is the last use of r2
//!     func.call @g(%m)                          Yield
//!   }                                         region 1:
//!   return                                      Call(1) r2
//! }                                             Yield
//!                                             region 2 has no blocks
//! ```

use rustc_hash::FxHashMap;

use super::builder::ProgramBuilder;
use super::host::{Result, functions, name_of};
use super::kernels::Launches;
use super::opcode::{Translation, opcode_of, operands_of, with_operands};
use super::types::{constant_bytes, element_of, lane_of, shaped_of};
use crate::mlir::{
    AttributeExt, AttributeLike, Block, Context, Op, Printed, Type, TypeExt, TypeLike, TypeParts,
    Value, ops,
};
use crate::passes::strided_view::Mixed;
use crate::program::code::{
    self, Function, Instruction, Library, MemoryOp, Opcode, Parameter, Register, Shaped,
};
use crate::program::element::Lane;

/// How deeply regions may nest. Both this file and the runtime enter them by recursion.
const MAX_NESTING: usize = 256;

/// Adds every function of host code to `program`. `launches` has the instruction for each launch.
pub fn translate<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    program: &mut ProgramBuilder,
    launches: Launches<'c>,
    is_entry: impl Fn(&Op) -> bool,
) -> Result {
    let all = functions(root);
    let mut linker = Linker {
        context,
        program,
        launches,
        functions: all.iter().map(|&it| name_of(it)).zip(0..).collect(),
        symbols: root.children().map(|op| (name_of(op), op)).collect(),
        globals: FxHashMap::default(),
    };
    for function in all {
        let mut encoder = FunctionEncoder {
            linker: &mut linker,
            registers: FxHashMap::default(),
            register_count: 0,
            regions: Vec::new(),
        };
        encoder.region(function.blocks().collect(), 0)?;
        let FunctionEncoder { register_count, regions, .. } = encoder;
        linker.program.add_function(Function {
            name: name_of(function),
            parameters: is_entry(&function).then(|| parameters(context, function)).transpose()?,
            results: function.signature().1.into_iter().map(element_of).collect(),
            register_count,
            regions,
        });
    }
    Ok(())
}

/// Returns the parameters of an entry point, and checks that arrays can stand for its results too.
fn parameters<'c>(context: &Context<'c>, function: Op<'c>) -> Result<Vec<Parameter>> {
    let parameter = |ty: Type<'c>| match (element_of(ty), shaped_of(context, ty)) {
        (Some(element), _) => Ok(Parameter {
            ty: Shaped { element, sizes: Vec::new(), layout: None },
            is_value: true,
        }),
        (_, Some(ty)) => Ok(Parameter { ty, is_value: false }),
        _ => Err(function.fail(unsupported!(
            "no array can stand for {}; give the function ranked types",
            ty.text()
        ))),
    };
    let (inputs, results) = function.signature();
    // An unranked result has its rank by the time that it is returned.
    for ty in results.into_iter().filter(|ty| !ty.is_unranked_mem_ref()) {
        parameter(ty)?;
    }
    inputs.into_iter().map(parameter).collect()
}

/// Resolves what one function refers to in the rest of the program.
struct Linker<'a, 'c> {
    context: &'a Context<'c>,
    program: &'a mut ProgramBuilder,
    launches: Launches<'c>,
    /// The number of each function that has a body, by its name.
    functions: FxHashMap<String, usize>,
    /// The ops in the module, by their names.
    symbols: FxHashMap<String, Op<'c>>,
    /// The number of each `memref.global` that has been added to the program.
    globals: FxHashMap<Op<'c>, usize>,
}

impl<'c> Linker<'_, 'c> {
    /// Returns the opcode for a `func.call`, of a function of the program or of the library.
    fn call(&self, op: Op<'c>) -> Result<Opcode> {
        let name = op.string("callee").unwrap_or_default();
        let own = self.functions.get(&*name).map(|&number| Opcode::Call(number));
        own.or_else(|| library_function(&name, op)).ok_or_else(|| {
            op.fail(unsupported!(
                "@{name} has no body, and is not as upstream's runner has it; that has printMemref*, fillResource*, \
                 print*, and rtclock"
            ))
        })
    }

    /// Returns the number of the global that a `memref.get_global` names, which is added if it is
    /// new.
    fn global(&mut self, op: Op<'c>) -> Result<usize> {
        let (global, context) =
            (self.symbols[&*op.string("name").unwrap_or_default()], self.context);
        if let Some(&known) = self.globals.get(&global) {
            return Ok(known);
        }
        let (Some(ty), TypeParts::MemRef { element, .. }) =
            (shaped_of(context, op.result().ty()), op.result().ty().parts())
        else {
            return Err(global.fail(unsupported!("a program cannot hold a memref of this type")));
        };
        let count =
            ty.sizes.iter().flatten().fold(1_usize, |all, &size| all.saturating_mul(size as usize));
        let bytes = match global.attribute("initial_value") {
            None => Err(unsupported!(
                "it is external, and nothing is linked to a program; give it a value"
            )),
            Some(value) if value.is_unit() => Ok(Vec::new()),
            Some(_) if ty.layout.is_some() => {
                Err(unsupported!("a global with an initial value must have the default layout"))
            }
            Some(value) => constant_bytes(context, value, element, count),
        };
        let number = self.program.add_global(ty, &bytes.map_err(|cause| global.fail(cause))?);
        self.globals.insert(global, number);
        Ok(number)
    }
}

/// Numbers the values and regions of one function.
struct FunctionEncoder<'l, 'a, 'c> {
    linker: &'l mut Linker<'a, 'c>,
    registers: FxHashMap<Value<'c>, Register>,
    /// It also counts the registers that hold static operands, which have no value in MLIR.
    register_count: usize,
    regions: Vec<code::Region>,
}

impl<'c> FunctionEncoder<'_, '_, 'c> {
    fn new_register(&mut self) -> Register {
        self.register_count += 1;
        self.register_count - 1
    }

    /// Returns a value's register. A use may come before the definition, in the order of blocks.
    fn register(&mut self, value: Value<'c>) -> Register {
        let register = self.registers.get(&value).copied().unwrap_or_else(|| self.new_register());
        *self.registers.entry(value).or_insert(register)
    }

    /// Translates a region that is nested `depth` levels deep, and returns its number.
    fn region(&mut self, blocks: Vec<Block<'c>>, depth: usize) -> Result<usize> {
        let (number, numbers) =
            (self.regions.len(), FxHashMap::from_iter(blocks.iter().copied().zip(0..)));
        self.regions.push(Vec::new());
        for block in blocks {
            let arguments = block.arguments().map(|it| self.register(it)).collect();
            let (mut instructions, mut last_uses) = (Vec::new(), last_uses(block));
            for op in block.ops() {
                let (opcode, mixed) = self.translation(op, &numbers, depth)?;
                let (location, mut operands) =
                    (self.linker.program.location(op.location()), Vec::new());
                for operand in mixed {
                    operands.push(match operand {
                        Mixed::Dynamic(value) => self.register(value),
                        Mixed::Static(number) => {
                            let (opcode, register) =
                                (Opcode::Number(number as u64), self.new_register());
                            let (operands, last_uses) = Default::default();
                            instructions.push(Instruction {
                                opcode,
                                operands,
                                results: vec![register],
                                last_uses,
                                location,
                            });
                            register
                        }
                    });
                }
                let results = op.results().map(|it| self.register(it)).collect();
                let last_uses = last_uses
                    .remove(&op)
                    .into_iter()
                    .flatten()
                    .map(|it| self.register(it))
                    .collect();
                instructions.push(Instruction { opcode, operands, results, last_uses, location });
            }
            self.regions[number].push(code::Block { arguments, instructions });
        }
        Ok(number)
    }

    /// Translates an op, and the regions in it. `blocks` numbers those of the region around the op.
    fn translation(
        &mut self,
        op: Op<'c>,
        blocks: &FxHashMap<Block<'c>, usize>,
        depth: usize,
    ) -> Result<Translation<'c>> {
        let unknown =
            || op.fail(unsupported!("cannot run this form of '{}' in host code", op.name()));
        if depth == MAX_NESTING {
            return Err(op.fail(over_limit!("regions nest past the limit of {MAX_NESTING} levels")));
        }
        // An op that has two regions has at most one block in each.
        let mut single_block =
            |number| self.region(Vec::from_iter(op.blocks().nth(number)), depth + 1);
        let branch = |cases| Opcode::Branch {
            cases,
            targets: op.successors().map(|it| blocks[&it]).collect(),
        };
        let opcode = match op.name() {
            ops::scf::IF => Opcode::If([single_block(0)?, single_block(1)?]),
            ops::scf::WHILE => Opcode::While([single_block(0)?, single_block(1)?]),
            ops::scf::FOR => Opcode::For {
                body: single_block(0)?,
                counter: lane_of(op.operand(0).ty()).ok_or_else(unknown)?,
                is_unsigned: op.attribute("unsignedCmp").is_some(),
            },
            ops::scf::EXECUTE_REGION | ops::memref::ALLOCA_SCOPE => {
                Opcode::Region(self.region(op.blocks().collect(), depth + 1)?)
            }
            ops::cf::BR => branch(Vec::new()),
            // A condition of 0 takes the second successor, and any other the first.
            ops::cf::COND_BR => branch(vec![0]),
            ops::cf::SWITCH => {
                let lane = lane_of(op.operand(0).ty()).ok_or_else(unknown)?;
                let cases =
                    op.attribute("case_values").and_then(AttributeExt::to_bits).unwrap_or_default();
                branch(cases.into_iter().map(|case| lane.wrap(case)).collect())
            }
            ops::func::CALL => self.linker.call(op)?,
            ops::memref::GET_GLOBAL => Opcode::Memory(MemoryOp::Global(self.linker.global(op)?)),
            ops::gpu::LAUNCH_FUNC => {
                return self
                    .linker
                    .launches
                    .remove(&op)
                    .map(|it| with_operands(it.0, it.1))
                    .ok_or_else(unknown);
            }
            _ => return opcode_of(self.linker.context, op).ok_or_else(unknown),
        };
        Ok(with_operands(opcode, operands_of(op)))
    }
}

/// Returns the opcode for a call, if `mlir-runner`'s libraries have a function of this name and
/// type.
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
            let lane = if name == "printU64" { Lane::Unsigned(64) } else { lane_of(ty)? };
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

/// Returns, for each op of `block`, the memrefs that it is the last to use. A memref that another
/// block defines or uses is left out, and lives until its register is reused or its call ends.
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
