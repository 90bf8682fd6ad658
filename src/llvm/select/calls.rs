//! Chooses how to select a call.
//!
//! The callee is one of LLVM's intrinsics, one of the environment's built-in functions, or a
//! function of the program. An intrinsic on split vectors comes back here once for each lane.

use super::across_lanes::select_across_lanes;
use super::built_in_calls::call_built_in;
use super::functions::{Declared, Functions};
use super::helpers::Helpers;
use super::intrinsic_names::{stem, unknown_intrinsic};
use super::intrinsics::{select_effect, select_intrinsic};
use super::lanes::{lane_count, must_split, select_by_lane};
use super::legality::{odd_width, odd_width_in};
use super::odd_intrinsics::{odd_call, reduce_odd};
use super::operands::Operands;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Module};
use crate::spirv::module::Typed;
use crate::spirv::words::{Id, Opcode};

/// What selecting calls needs beyond their operands.
pub struct Calls<'m> {
    pub functions: Functions<'m>,
    pub helpers: Helpers,
    /// What the current function calls with `OpFunctionCall`, once for each call.
    pub callees: Vec<Function<'m>>,
    /// The result type of the current function, which a trap returns from.
    pub result: Id,
}

impl<'m> Calls<'m> {
    pub fn new(module: &Module) -> Self {
        let (functions, callees, result) = Default::default();
        Self { functions, helpers: Helpers::new(module), callees, result }
    }

    /// Selects a call, and returns its value if it has one.
    pub fn select(
        &mut self,
        cx: &mut Operands<'_, 'm>,
        call: Instruction<'m>,
    ) -> Result<Option<Typed>> {
        let indirect =
            || unsupported!("SPIR-V can call only a function by its name, with its own type");
        let callee = call.callee().ok_or_else(indirect)?;
        if let Some(name) = callee.name().strip_prefix("llvm.") {
            let short_name = stem(name);
            if let Some(emitted) = self.legalize_intrinsic(cx, call, short_name)? {
                return Ok(Some(emitted));
            }
            if select_effect(cx, &mut self.helpers, call, short_name, self.result)? {
                return Ok(None);
            }
            if let Some(emitted) = select_intrinsic(cx, &mut self.helpers, call, short_name)? {
                return Ok(Some(emitted));
            }
            if !cx.flavour.imports_intrinsic(callee.name()) {
                return Err(unknown_intrinsic(name));
            }
            self.functions.import(cx, callee)?;
        }
        if cx.types.pointees.built_in(callee).is_some() {
            return call_built_in(cx, &mut self.functions, &mut self.helpers, call, callee);
        }
        let Declared { id, result, parameters, .. } = self.functions.declare(cx, callee)?;
        let mut operands = vec![id];
        for (argument, parameter) in call.arguments().zip(parameters) {
            operands.push(cx.operand_as(argument, parameter.ty)?.id);
        }
        self.callees.push(callee);
        cx.out.op(Opcode::FunctionCall, result, &operands).map(Some)
    }

    /// Selects an intrinsic that moves lanes, or that works on split vectors or odd integers. It
    /// returns `None` for any other.
    fn legalize_intrinsic(
        &mut self,
        cx: &mut Operands<'_, 'm>,
        call: Instruction<'m>,
        name: &str,
    ) -> Result<Option<Typed>> {
        if let Some(emitted) = select_across_lanes(cx, call)? {
            return Ok(Some(emitted));
        }
        if cx.types.has_usual_types(call) {
            return Ok(None);
        }
        if cx.lane.is_some() || !must_split(cx.out, call) {
            let select = |bits| odd_call(cx, &mut self.helpers, call, name, bits);
            return odd_width_in(call).map(select).transpose();
        }
        let count = lane_count(call)?;
        let reduction = name.strip_prefix("vector.reduce.");
        let Some(operation) = reduction.filter(|_| call.arguments().next().is_some()) else {
            return select_by_lane(cx, call, count, |cx| self.select(cx, call)).map(Some);
        };
        let terms = call.arguments().map(|it| cx.lanes_of(it));
        let terms = terms.collect::<Result<Vec<_>>>()?.concat();
        let math = &mut cx.math(&mut self.helpers);
        match odd_width(call.value()) {
            Some(bits) => reduce_odd(math, operation, &terms, bits).map(Some),
            None => math.reduce(operation, terms).map(Some),
        }
    }
}
