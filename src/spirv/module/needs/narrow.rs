//! The capabilities for numbers of 8 and 16 bits.
//!
//! To keep one in a buffer takes a *storage* capability, which allows only loads, stores and
//! conversions of width. Anything else takes an *arithmetic* capability. So a kernel that loads an
//! f16 and widens it at once needs `StorageBuffer16BitAccess`, but not `Float16`.

use khronos::{Capability, StorageClass};

use super::{Environment, Survey};
use crate::spirv::words::{Id, Opcode};

/// A set of the three narrow types.
type Types = u8;

const INT8: Types = 1;
const INT16: Types = 2;
const FLOAT16: Types = 4;
/// It is stored as the others are, but it has one capability however it is used.
const BFLOAT16: Types = 8;
const ANY_16: Types = INT16 | FLOAT16 | BFLOAT16;

const ARITHMETIC: [(Types, Capability); 3] =
    [(INT8, Capability::Int8), (INT16, Capability::Int16), (FLOAT16, Capability::Float16)];

pub struct Narrow {
    /// By id, those that a type or a value has in it. A pointer has none.
    contents: Vec<Types>,
    /// Each scalar type's declaration.
    declared: Vec<(Types, Id)>,
    /// Those that some storage capability allows to be declared.
    stored: Types,
}

impl Narrow {
    pub fn new(bound: usize) -> Self {
        Self { contents: vec![0; bound], declared: Vec::new(), stored: 0 }
    }

    fn of(&self, id: Id) -> Types {
        self.contents.get(id as usize).copied().unwrap_or(0)
    }
}

fn only_moves(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Load | Store | CopyObject | FConvert | SConvert | UConvert)
}

impl Survey<'_> {
    pub(super) fn narrow_result(&mut self) {
        use Opcode::*;
        let current = self.current;
        let contents = match (current.opcode, current.operands) {
            (TypeInt, [8, _]) => INT8,
            (TypeInt, [16, _]) => INT16,
            (TypeFloat, [16]) => FLOAT16,
            (TypeFloat, [16, _]) => BFLOAT16,
            (TypePointer, &[class, pointee]) => return self.keep(self.narrow.of(pointee), class),
            (TypeStruct, members) => members.iter().fold(0, |all, &it| all | self.narrow.of(it)),
            (TypeVector | TypeMatrix | TypeArray | TypeRuntimeArray, &[part, ..]) => {
                self.narrow.of(part)
            }
            (TypeCooperativeMatrixKHR, &[part, ..]) => return self.compute(self.narrow.of(part)),
            _ => self.narrow.of(current.ty),
        };
        if contents == 0 {
            return;
        }
        if let Some(known) = self.narrow.contents.get_mut(current.result as usize) {
            *known = contents;
        }
        let is_aggregate = matches!(self.definition(current.ty).opcode, TypeStruct | TypeArray);
        if matches!(current.opcode, TypeInt | TypeFloat) {
            self.narrow.declared.push((contents, current.result));
            if self.environment != Environment::VulkanKernel {
                self.compute(contents);
            }
        } else if current.ty != 0 && (is_aggregate || !only_moves(current.opcode)) {
            self.compute(contents);
        }
    }

    pub(super) fn narrow_operand(&mut self, id: Id) {
        let contents = self.narrow.of(id);
        if contents != 0 && self.definition(id).ty != 0 && !only_moves(self.current.opcode) {
            self.compute(contents);
        }
    }

    fn compute(&mut self, types: Types) {
        for (ty, capability) in ARITHMETIC {
            match capability {
                _ if types & ty == 0 => {}
                // OpenCL computes with halves only if the source asks for cl_khr_fp16.
                Capability::Float16 if self.environment == Environment::OpenCl => {
                    self.need(Capability::Float16Buffer);
                }
                _ => self.need(capability),
            }
        }
    }

    fn keep(&mut self, types: Types, class: u32) {
        use Capability::*;
        let (for_8, for_16) = match StorageClass::from_u32(class) {
            _ if self.environment == Environment::OpenCl => return,
            Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer) => {
                (StorageBuffer8BitAccess, StorageBuffer16BitAccess)
            }
            Some(StorageClass::Uniform) => {
                (UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess)
            }
            Some(StorageClass::PushConstant) => (StoragePushConstant8, StoragePushConstant16),
            Some(StorageClass::Input | StorageClass::Output) => (Int8, StorageInputOutput16),
            _ => return self.compute(types),
        };
        for (width, capability) in [(INT8, for_8), (ANY_16, for_16)] {
            if types & width != 0 {
                self.narrow.stored |= width;
                self.need(capability);
            }
        }
    }

    /// Even to declare a type takes one capability or the other.
    pub(super) fn check_narrow_types(&mut self) {
        for (ty, id) in std::mem::take(&mut self.narrow.declared) {
            self.near = id;
            self.compute(ty & !self.narrow.stored);
        }
    }
}
