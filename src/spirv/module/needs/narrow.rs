//! The capabilities for *narrow* numbers, which are those of 8 and 16 bits.
//!
//! Keeping one in a buffer takes a *storage* capability, which allows only loads, stores and
//! conversions of width (`SPV_KHR_8bit_storage` and `SPV_KHR_16bit_storage`). Anything else takes
//! an *arithmetic* capability, which fewer devices have:
//!
//! ```text
//! %h = OpLoad %half %buffer_element      StorageBuffer16BitAccess
//! %f = OpFConvert %float %h              nothing more
//! %s = OpFAdd %half %h %h                Float16
//! ```

use khronos::{Capability, StorageClass};

use super::context::Context;
use super::need::Environment;
use crate::spirv::words::{Id, Opcode};

/// A set of narrow scalar types, with a bit for each.
type Types = u8;

const INT8: Types = 1;
const INT16: Types = 2;
const FLOAT16: Types = 4;
/// A bfloat16 is stored as the others are, but it has one capability of its own however it is used.
const BFLOAT16: Types = 8;
const ANY_16: Types = INT16 | FLOAT16 | BFLOAT16;

const ARITHMETIC: [(Types, Capability); 3] =
    [(INT8, Capability::Int8), (INT16, Capability::Int16), (FLOAT16, Capability::Float16)];

/// Tracks which types and values contain narrow numbers.
pub struct Narrow {
    /// The narrow types in each type or value, indexed by id. A pointer contains none.
    contents: Vec<Types>,
    /// Each narrow scalar type that is declared, with its id.
    declared: Vec<(Types, Id)>,
    /// The types whose declaration a storage capability already allows.
    stored: Types,
}

impl Narrow {
    pub fn new(bound: usize) -> Self {
        Self { contents: vec![0; bound], declared: Vec::new(), stored: 0 }
    }

    fn of(&self, id: Id) -> Types {
        self.contents.get(id as usize).copied().unwrap_or(0)
    }

    /// Records what the current instruction's result contains, and adds the needs for making it.
    pub fn visit_result(&mut self, cx: &mut Context) {
        use Opcode::*;
        let current = cx.current;
        let contents = match (current.opcode, current.operands) {
            (TypeInt, [8, _]) => INT8,
            (TypeInt, [16, _]) => INT16,
            (TypeFloat, [16]) => FLOAT16,
            (TypeFloat, [16, _]) => BFLOAT16,
            (TypePointer, &[class, pointee]) => {
                return self.need_storage(cx, self.of(pointee), class);
            }
            (TypeStruct, members) => members.iter().fold(0, |all, &it| all | self.of(it)),
            (TypeVector | TypeMatrix | TypeArray | TypeRuntimeArray, &[part, ..]) => self.of(part),
            (TypeCooperativeMatrixKHR, &[part, ..]) => return need_arithmetic(cx, self.of(part)),
            _ => self.of(current.ty),
        };
        if contents == 0 {
            return;
        }
        if let Some(known) = self.contents.get_mut(current.result as usize) {
            *known = contents;
        }
        // A value that is a whole struct or array counts as arithmetic, even if it is only loaded.
        let is_aggregate = matches!(cx.definition(current.ty).opcode, TypeStruct | TypeArray);
        if matches!(current.opcode, TypeInt | TypeFloat) {
            self.declared.push((contents, current.result));
            if cx.environment != Environment::VulkanKernel {
                need_arithmetic(cx, contents);
            }
        } else if current.ty != 0 && (is_aggregate || !only_moves(current.opcode)) {
            need_arithmetic(cx, contents);
        }
    }

    /// Adds the needs for using `id` as an operand of the current instruction. Only a value has
    /// any, and a type has none.
    pub fn visit_operand(&mut self, cx: &mut Context, id: Id) {
        let contents = self.of(id);
        if contents != 0 && cx.definition(id).ty != 0 && !only_moves(cx.current.opcode) {
            need_arithmetic(cx, contents);
        }
    }

    /// Adds the capabilities for keeping `types` in the storage class `class`. A class with no
    /// storage capability needs the arithmetic ones.
    fn need_storage(&mut self, cx: &mut Context, types: Types, class: u32) {
        use Capability::*;
        let (for_8, for_16) = match StorageClass::from_u32(class) {
            _ if cx.environment == Environment::OpenCl => return,
            Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer) => {
                (StorageBuffer8BitAccess, StorageBuffer16BitAccess)
            }
            Some(StorageClass::Uniform) => {
                (UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess)
            }
            Some(StorageClass::PushConstant) => (StoragePushConstant8, StoragePushConstant16),
            Some(StorageClass::Input | StorageClass::Output) => (Int8, StorageInputOutput16),
            _ => return need_arithmetic(cx, types),
        };
        for (width, capability) in [(INT8, for_8), (ANY_16, for_16)] {
            if types & width != 0 {
                self.stored |= width;
                cx.need(capability);
            }
        }
    }

    /// Adds the arithmetic capability for each type that is declared but never stored, since even a
    /// declaration needs one capability or the other.
    pub fn finish(&mut self, cx: &mut Context) {
        for (ty, id) in std::mem::take(&mut self.declared) {
            cx.near = id;
            need_arithmetic(cx, ty & !self.stored);
        }
    }
}

/// Returns whether a storage capability is enough for this instruction.
fn only_moves(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Load | Store | CopyObject | FConvert | SConvert | UConvert)
}

/// Adds the capabilities for computing with `types`.
fn need_arithmetic(cx: &mut Context, types: Types) {
    for (ty, capability) in ARITHMETIC {
        match capability {
            _ if types & ty == 0 => {}
            // OpenCL computes with halves only if the source asks for cl_khr_fp16.
            Capability::Float16 if cx.environment == Environment::OpenCl => {
                cx.need(Capability::Float16Buffer);
            }
            _ => cx.need(capability),
        }
    }
}
