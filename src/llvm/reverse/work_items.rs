//! A load from a built-in variable becomes a call.

use khronos::BuiltIn;

use super::calls::PURE;
use super::types::Type;
use super::{Environment, Read, Translator, Value};
use crate::llvm::opencl::{WORK_ITEM_FUNCTIONS, name_of};
use crate::spirv::words::{Id, Opcode};

/// A pointer into a built-in variable.
#[derive(Clone)]
pub struct Input {
    pub name: BuiltIn,
    pub content: Type,
    pub lane: Option<Value>,
}

impl Translator<'_> {
    /// Whether the instruction makes `id` another pointer into a built-in variable.
    pub(super) fn follow_input(&mut self, opcode: Opcode, id: Id, words: &[u32]) -> Read<bool> {
        use Opcode::*;
        // An untyped chain names the type that it steps over before its base.
        let (opcode, words, whole) = match (opcode, words) {
            (UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR, [whole, rest @ ..]) => {
                (AccessChain, rest, Some(*whole))
            }
            (UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR, [whole, rest @ ..]) => {
                (PtrAccessChain, rest, Some(*whole))
            }
            _ => (opcode, words, None),
        };
        let Some(mut input) = words
            .first()
            .filter(|_| opcode != Load)
            .and_then(|base| self.inputs.get(base))
            .cloned()
        else {
            return Ok(false);
        };
        let mut result = self.ty(self.source.words[0])?;
        if let Some(whole) = whole {
            result = result.pointing_at(&self.ty(whole)?);
        }
        let step = result.pointee().map_or(0, |pointee| pointee.bits() * pointee.lanes().1);
        let lane_bits = input.content.bits().max(1);
        match (opcode, &words[1..], &input.lane) {
            (Bitcast | PtrCastToGeneric | GenericCastToPtr | CopyObject, [], _) => {}
            (AccessChain | InBoundsAccessChain, &[index], None) => {
                input.lane = Some(self.value(index)?)
            }
            (PtrAccessChain | InBoundsPtrAccessChain, &[zero, index], None)
                if self.value(zero)?.known() == Some(0) =>
            {
                input.lane = Some(self.value(index)?)
            }
            (PtrAccessChain | InBoundsPtrAccessChain, &[count], None) => {
                let bits = self
                    .value(count)?
                    .known()
                    .and_then(|count| u32::try_from(count).ok()?.checked_mul(step));
                let bits =
                    bits.filter(|bits| bits % lane_bits == 0).ok_or_else(|| self.unsupported())?;
                input.lane = Some(Value::word(bits / lane_bits));
            }
            // Its first operand is a number that only looks like the variable's id.
            (Variable | UntypedVariableKHR | ExtInst | FunctionCall, ..) => return Ok(false),
            _ => return Err(self.fail("a built-in variable can only be loaded from")),
        }
        self.inputs.insert(id, input);
        Ok(true)
    }

    pub(super) fn read_input(
        &mut self,
        Input { name, content, lane }: Input,
        ty: Type,
    ) -> Read<Value> {
        let is_opencl_c = self.options.environment != Environment::SpirvIr;
        let is_mask = name as u32 >= BuiltIn::SubgroupEqMask as u32;
        let function = name_of(&WORK_ITEM_FUNCTIONS, name)
            .ok_or_else(|| self.fail(format_args!("OpenCL has no {name:?}")))?;
        let function = if is_opencl_c {
            function.into()
        } else {
            format!("__spirv_BuiltIn{name:?}{}", if is_mask { "KHR" } else { "" })
        };
        let (lane_type, lanes) = content.lanes();
        let ask = |this: &mut Self, index: Value| {
            let index = this.convert(Opcode::UConvert, index, &Type::Int(32));
            this.call_with(
                &function,
                lane_type.clone(),
                vec![this.argument(&index, is_opencl_c)],
                PURE,
            )
        };
        let made = if lanes != 3 {
            let whole = self.call_with(&function, content.clone(), Vec::new(), PURE);
            match lane.or((lanes > ty.lanes().1).then(|| Value::word(0))) {
                Some(index) => {
                    self.emit(lane_type.clone(), format_args!("extractelement {whole}, {index}"))
                }
                None => whole,
            }
        } else if ty.lanes().1 == 1 {
            let lane = lane.unwrap_or(Value::word(0));
            ask(self, lane.known().map_or(lane.clone(), |known| Value::word(known as u32)))
        } else {
            (0..lanes).fold(content.poison(), |whole, index| {
                let lane = ask(self, Value::word(index));
                self.with_lane(&whole, &lane, index)
            })
        };
        Ok(self.convert(Opcode::UConvert, made, &ty))
    }
}
