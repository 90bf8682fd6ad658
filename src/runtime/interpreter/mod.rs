//! Runs host code, one [`Instruction`] at a time.
//!
//! Host code mostly computes a few sizes between launches, so an interpreter is fast enough, and
//! needs no code generator for the CPU. It also checks every access against its memref, so a wrong
//! program ends in an error with a location, and never in a crash. If `r0` holds a memref of
//! `[10, 20]` and `r1` holds 1:
//!
//! ```text
//! r2 = Memory(Load) r0, r1                        r2 is 20
//! r3 = Arithmetic(AddI, Index, Index) r1, r1      r3 is 2
//! r4 = Memory(Load) r0, r3                        index 2 is outside dimension 0, of size 2
//! ```
//!
//! This file has the registers and the control flow. Each call has a [`Frame`], and a region runs
//! by recursion. The other files each run one family of instructions, on values alone.

mod arithmetic;
mod launch;
mod library;
mod memory;
mod value;
mod views;

use rustc_hash::FxHashMap;

use self::value::{Value, Values, fault};
use super::{Array, Device, Kernel, Result};
use crate::program::code::{Function, Instruction, Opcode};
use crate::program::element::Lane;

/// How deeply calls and regions may nest, as each takes some of the stack.
const MAX_DEPTH: usize = 1000;

/// A program, with its kernels and globals on a device.
pub struct Loaded {
    pub device: Device,
    pub functions: Vec<Function>,
    pub globals: Vec<Array>,
    pub kernels: Vec<Kernel>,
    pub locations: Vec<String>,
}

/// Calls a function from outside the program. A number or a vector is passed and returned as an
/// array of no dimensions.
pub fn call(program: &Loaded, function: &Function, arguments: &[Array]) -> Result<Vec<Array>> {
    let parameters = function.parameters.iter().flatten().zip(arguments);
    let arguments = parameters.map(|(it, array)| {
        if it.is_value { memory::load(array, &[]) } else { Ok(array.clone().into()) }
    });
    let results = Frame::call(program, function, arguments.collect::<Result<_>>()?, 0)?;
    let result = |(value, element): (&Value, &Option<_>)| match *element {
        // An index has only 32 bits in memory, so one is returned as an `i64`.
        Some(element) if element == Lane::Index.into() => {
            memory::scalar_array(&program.device, Lane::Int(64).into(), value)
        }
        Some(element) => memory::scalar_array(&program.device, element, value),
        None => Ok(value.memref().clone()),
    };
    results.iter().zip(&function.results).map(result).collect()
}

impl Loaded {
    /// Checks each constant count of workgroups against the device, so that no program stops
    /// halfway because of one. A count that is not constant is checked when its launch is reached.
    pub fn check_launches(&self) -> Result<()> {
        for function in &self.functions {
            let all = function.regions.iter().flatten().flat_map(|block| &block.instructions);
            let constant = |it: &Instruction| match it.opcode {
                Opcode::Number(bits) => Some((it.results[0], bits as i64)),
                _ => None,
            };
            let constants = FxHashMap::from_iter(all.clone().filter_map(constant));
            for it in
                all.filter(|it| matches!(it.opcode, Opcode::Launch { is_in_parts: false, .. }))
            {
                let groups =
                    [0, 1, 2].map(|axis| constants.get(&it.operands[axis]).copied().unwrap_or(1));
                self.device
                    .gpu()
                    .check_groups(groups)
                    .map_err(|error| error.at(&self.locations[it.location]))?;
            }
        }
        Ok(())
    }
}

/// One call of a function.
struct Frame<'p> {
    program: &'p Loaded,
    function: &'p Function,
    registers: Vec<Value>,
    /// How many regions are running, in this call and in its callers.
    depth: usize,
}

impl<'p> Frame<'p> {
    /// Runs a function's body in a new frame, and returns its results.
    fn call(
        program: &'p Loaded,
        function: &'p Function,
        arguments: Values,
        depth: usize,
    ) -> Result<Values> {
        Self {
            program,
            function,
            registers: vec![Value::Number(0); function.register_count],
            depth,
        }
        .region(0, arguments)
    }

    /// Runs a region of the function, and returns what it yields.
    fn region(&mut self, number: usize, mut arguments: Values) -> Result<Values> {
        let blocks = &self.function.regions[number];
        let Some(mut block) = blocks.first() else { return Ok(Values::new()) };
        if self.depth == MAX_DEPTH {
            return Err(fault(format_args!(
                "calls and regions nest past the limit of {MAX_DEPTH} levels"
            )));
        }
        self.depth += 1;
        'blocks: loop {
            block
                .arguments
                .iter()
                .zip(arguments)
                .for_each(|(&register, value)| self.registers[register] = value);
            for instruction in &block.instructions {
                let operands = Values::from_iter(
                    instruction.operands.iter().map(|&register| self.registers[register].clone()),
                );
                match &instruction.opcode {
                    Opcode::Yield => {
                        self.depth -= 1;
                        return Ok(operands);
                    }
                    Opcode::Branch { cases, targets } => {
                        let taken = cases
                            .iter()
                            .position(|&case| case == operands[0].number())
                            .map_or(0, |it| it + 1);
                        // The last operands are the arguments of this target and of those after it.
                        // The block takes only as many of them as it has arguments.
                        let later: usize =
                            targets[taken..].iter().map(|&it| blocks[it].arguments.len()).sum();
                        (block, arguments) =
                            (&blocks[targets[taken]], operands[operands.len() - later..].into());
                        continue 'blocks;
                    }
                    opcode => {
                        let results = self.execute(opcode, operands);
                        let results = results.map_err(|error| {
                            error.at(&self.program.locations[instruction.location])
                        })?;
                        instruction
                            .results
                            .iter()
                            .zip(results)
                            .for_each(|(&register, value)| self.registers[register] = value);
                        instruction
                            .last_uses
                            .iter()
                            .for_each(|&register| self.registers[register] = Value::Number(0));
                    }
                }
            }
            unreachable!("a block ends in a terminator");
        }
    }

    /// Runs an instruction that is no terminator, and returns its results.
    fn execute(&mut self, opcode: &Opcode, mut operands: Values) -> Result<Values> {
        let (program, is_true) = (self.program, |value: &Value| value.number() != 0);
        let result = match *opcode {
            Opcode::Number(bits) => Value::Number(bits),
            Opcode::Bytes(ref bytes) => Value::Bytes(bytes[..].into()),
            Opcode::Select => operands.swap_remove(if is_true(&operands[0]) { 1 } else { 2 }),
            Opcode::Arithmetic(op, from, to) => {
                let numbers = [0, 1, 2].map(|number| operands.get(number).map_or(0, Value::number));
                Value::Number(
                    arithmetic::compute(op, from, to, numbers)
                        .ok_or_else(|| fault("division by zero"))?,
                )
            }
            Opcode::Identity | Opcode::Yield | Opcode::Branch { .. } => return Ok(operands),
            Opcode::Memory(ref op) => {
                return memory::execute(&program.device, &program.globals, op, &operands);
            }
            Opcode::If(arms) => {
                return self.region(arms[usize::from(!is_true(&operands[0]))], Values::new());
            }
            Opcode::For { body, counter, is_unsigned } => {
                return self.for_loop(body, counter, is_unsigned, operands);
            }
            Opcode::While([before, after]) => loop {
                let mut passed = self.region(before, operands)?;
                if !is_true(&passed.remove(0)) {
                    return Ok(passed);
                }
                operands = self.region(after, passed)?;
            },
            Opcode::Region(region) => return self.region(region, Values::new()),
            Opcode::Call(callee) => {
                return Self::call(program, &program.functions[callee], operands, self.depth);
            }
            Opcode::Library(ref function) => {
                return library::call(&program.device, function, &operands);
            }
            Opcode::Launch { kernel, is_in_parts } => {
                let launch = if is_in_parts { launch::launch_in_parts } else { launch::launch };
                return launch(&program.device, &program.kernels[kernel], &operands)
                    .map(|()| Values::new());
            }
            Opcode::Assert(_) if operands.first().is_some_and(is_true) => return Ok(Values::new()),
            Opcode::Assert(ref message) => return Err(fault(message)),
            Opcode::Print { ref value, ref text } => {
                let shown = value
                    .iter()
                    .zip(&operands)
                    .map(|((element, sizes), value)| library::vector_text(*element, sizes, value));
                return program
                    .device
                    .print(&(String::from_iter(shown) + text))
                    .map(|()| Values::new());
            }
        };
        Ok(Values::from_iter([result]))
    }

    /// Runs an `scf.for` whose counter has the type `lane`. It counts in 128 bits, so that a step
    /// past the end cannot wrap around.
    fn for_loop(
        &mut self,
        body: usize,
        lane: Lane,
        is_unsigned: bool,
        operands: Values,
    ) -> Result<Values> {
        let read = |value: &Value| {
            if is_unsigned {
                value.number().into()
            } else {
                i128::from(lane.to_signed(value.number()))
            }
        };
        let ([mut counter, end, step], mut carried) =
            ([0, 1, 2].map(|it| read(&operands[it])), Values::from(&operands[3..]));
        if step <= 0 && counter < end {
            return Err(fault(format_args!("a loop's step must be positive, and is {step}")));
        }
        while counter < end {
            carried.insert(0, Value::Number(lane.wrap(counter as u64)));
            carried = self.region(body, carried)?;
            counter += step;
        }
        Ok(carried)
    }
}
