//! Runs host code.
//!
//! It is an interpreter because host code mostly computes a few sizes between launches, and this
//! needs no code generator for the CPU. Every access is checked against its memref.

mod arithmetic;
mod library;
mod memory;
mod views;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Array, Device, Error, ErrorKind, Kernel, Result};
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

#[derive(Clone)]
enum Value {
    Number(u64),
    /// A vector, a complex number or a wide integer, laid out as in a buffer.
    Bytes(Rc<[u8]>),
    Memref(Rc<Array>),
}

type Values = SmallVec<[Value; 4]>;

fn fault(message: impl std::fmt::Display) -> Error {
    ErrorKind::Fault.because(message)
}

/// The code has been verified, so each operand is of the kind that its op takes.
impl Value {
    fn number(&self) -> u64 {
        if let Self::Number(bits) = self { *bits } else { unreachable!("it is no number") }
    }

    fn index(&self) -> i64 {
        self.number() as i64
    }

    fn memref(&self) -> &Array {
        if let Self::Memref(array) = self { array } else { unreachable!("it is no memref") }
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Memref(Rc::new(array))
    }
}

/// Calls a function from outside. A value is given and taken as an array of no dimensions.
pub fn call(program: &Loaded, function: &Function, arguments: &[Array]) -> Result<Vec<Array>> {
    let parameters = function.parameters.iter().flatten().zip(arguments);
    let arguments = parameters.map(|(it, array)| {
        if it.is_value { memory::load(array, &[]) } else { Ok(array.clone().into()) }
    });
    let results = Frame::call(program, function, arguments.collect::<Result<_>>()?, 0)?;
    let result = |(value, element): (&Value, &Option<_>)| match *element {
        // It may not fit in memory, where an index has 32 bits.
        Some(element) if element == Lane::Index.into() => {
            memory::holding(&program.device, Lane::Int(64).into(), value)
        }
        Some(element) => memory::holding(&program.device, element, value),
        None => Ok(value.memref().clone()),
    };
    results.iter().zip(&function.results).map(result).collect()
}

impl Loaded {
    /// Checks each constant count of workgroups, so that no program stops halfway for one.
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
    slots: Vec<Value>,
    depth: usize,
}

impl<'p> Frame<'p> {
    fn call(
        program: &'p Loaded,
        function: &'p Function,
        arguments: Values,
        depth: usize,
    ) -> Result<Values> {
        Self { program, function, slots: vec![Value::Number(0); function.slots], depth }
            .region(0, arguments)
    }

    /// Gives what the region yields.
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
                .for_each(|(&slot, value)| self.slots[slot] = value);
            for instruction in &block.instructions {
                let operands = Values::from_iter(
                    instruction.operands.iter().map(|&slot| self.slots[slot].clone()),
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
                            .for_each(|(&slot, value)| self.slots[slot] = value);
                        instruction
                            .last_uses
                            .iter()
                            .for_each(|&slot| self.slots[slot] = Value::Number(0));
                    }
                }
            }
            unreachable!("a block ends in a terminator");
        }
    }

    fn execute(&mut self, opcode: &Opcode, mut operands: Values) -> Result<Values> {
        let (program, holds) = (self.program, |value: &Value| value.number() != 0);
        let result = match *opcode {
            Opcode::Number(bits) => Value::Number(bits),
            Opcode::Bytes(ref bytes) => Value::Bytes(bytes[..].into()),
            Opcode::Select => operands.swap_remove(if holds(&operands[0]) { 1 } else { 2 }),
            Opcode::Arithmetic(op, from, to) => {
                let numbers = [0, 1, 2].map(|number| operands.get(number).map_or(0, Value::number));
                Value::Number(
                    arithmetic::compute(op, from, to, numbers)
                        .ok_or_else(|| fault("division by zero"))?,
                )
            }
            Opcode::Same | Opcode::Yield | Opcode::Branch { .. } => return Ok(operands),
            Opcode::Memory(ref op) => return memory::execute(program, op, &operands),
            Opcode::If(arms) => {
                return self.region(arms[usize::from(!holds(&operands[0]))], Values::new());
            }
            Opcode::For { body, counter, is_unsigned } => {
                return self.count(body, counter, is_unsigned, operands);
            }
            Opcode::While([before, after]) => loop {
                let mut passed = self.region(before, operands)?;
                if !holds(&passed.remove(0)) {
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
                let launch = if is_in_parts { Self::launch_in_parts } else { Self::launch };
                return launch(self, &program.kernels[kernel], &operands).map(|()| Values::new());
            }
            Opcode::Assert(_) if operands.first().is_some_and(holds) => return Ok(Values::new()),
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

    fn count(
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

    fn launch_in_parts(&self, kernel: &Kernel, operands: &[Value]) -> Result<()> {
        let (counts, gpu) =
            ([0, 1, 2].map(|axis| operands[axis].index()), self.program.device.gpu());
        gpu.check_groups(counts.map(|count| count.min(0)))?;
        let most = gpu.adapter.limits.max_compute_work_group_count;
        let parts = |axis: usize| {
            let firsts = (0..counts[axis]).step_by(most[axis] as usize);
            firsts.map(move |first| [first, (counts[axis] - first).min(most[axis].into())])
        };
        for part in
            parts(0).flat_map(|x| parts(1).flat_map(move |y| parts(2).map(move |z| [x, y, z])))
        {
            let [firsts, sizes] =
                [0, 1].map(|which| part.map(|axis| Value::Number(axis[which] as u64)));
            self.launch(kernel, &[&sizes, &operands[3..], &firsts, &operands[..3]].concat())?;
        }
        Ok(())
    }

    fn launch(&self, kernel: &Kernel, operands: &[Value]) -> Result<()> {
        let array = |(number, value): (usize, &Value)| match (value, kernel.element_of(number)) {
            (Value::Memref(array), _) => Ok(array.clone()),
            (_, element) => {
                let element =
                    element.expect("host code holds only values of types that it can name");
                memory::holding(&self.program.device, element, value).map(Rc::new)
            }
        };
        let arguments = operands[3..].iter().enumerate().map(array).collect::<Result<Vec<_>>>()?;
        kernel.dispatch(
            [0, 1, 2].map(|axis| operands[axis].index()),
            &Vec::from_iter(arguments.iter().map(|it| &**it)),
        )
    }
}
