//! The instructions that take a block, as the calls that clang makes for them.

use super::function::ATTRIBUTES;
use super::types::Type;
use super::{Read, Translator, Value};
use crate::llvm::opencl::{BLOCK_QUERIES, ENQUEUES, name_of};
use crate::spirv::words::Opcode::{self, *};

pub fn takes_block(opcode: Opcode) -> bool {
    matches!(opcode, EnqueueKernel | GetKernelLocalSizeForSubgroupCount | GetKernelMaxNumSubgroups)
        || name_of(&BLOCK_QUERIES, opcode).is_some()
}

impl Translator<'_> {
    pub(super) fn on_block(&mut self, opcode: Opcode, ty: Type, words: &[u32]) -> Read<Value> {
        let before = match opcode {
            EnqueueKernel => 6,
            GetKernelNDrangeMaxSubGroupSize
            | GetKernelNDrangeSubGroupCount
            | GetKernelLocalSizeForSubgroupCount => 1,
            _ => 0,
        };
        let Some((leading, &[invoke, literal, _, _, ref sizes @ ..])) =
            words.split_at_checked(before)
        else {
            return Err(self.unsupported());
        };
        let mut arguments = self.values_of(leading)?;
        if let Some(range) = arguments
            .get_mut(if opcode == EnqueueKernel { 2 } else { 0 })
            .filter(|_| opcode != GetKernelLocalSizeForSubgroupCount)
        {
            *range = self.in_memory(range.clone());
        }
        let has_no_list = |it: &Value| &*it.text == "zeroinitializer";
        let has_events = before == 6
            && !(arguments[3].known() == Some(0) && arguments[4..].iter().all(has_no_list));
        arguments.truncate(if has_events { 6 } else { 3 });
        let kernel =
            self.functions.get(&invoke).ok_or_else(|| self.fail("its block is no function"))?;
        let kernel = format!("addrspacecast (ptr {} to ptr addrspace(4))", kernel.symbol);
        let literal = self.value(literal)?;
        arguments.extend([
            Value::new(Type::Pointer(4, Type::Int(8).into()), kernel),
            self.generic(&literal)?,
        ]);
        if !sizes.is_empty() {
            let list = self.values_of(sizes).map(|sizes| self.local_sizes(sizes))?;
            arguments.extend([Value::word(sizes.len() as u32), list]);
        }
        let enqueue = ENQUEUES[usize::from(has_events)][usize::from(!sizes.is_empty())];
        let name = name_of(&BLOCK_QUERIES, opcode).or((opcode == EnqueueKernel).then_some(enqueue));
        // OpenCL C has no function for the others.
        let name = name.map_or_else(|| format!("__spirv_{opcode:?}"), Into::into);
        Ok(self.result().call_symbol(&name, ty, &arguments, ATTRIBUTES))
    }

    /// The specification wants values, and Khronos's translator gives pointers to them.
    fn in_memory(&mut self, value: Value) -> Value {
        if value.ty.pointee().is_some() {
            return value;
        }
        let place = self.temporary(&value.ty);
        self.statement(format_args!("store {value}, {place}"));
        place
    }

    fn local_sizes(&mut self, sizes: Vec<Value>) -> Value {
        if sizes[0].ty.pointee().is_some() {
            return sizes[0].clone();
        }
        let ty = Type::Array(self.size_type().into(), sizes.len() as u64);
        let list = sizes.into_iter().zip(0..).fold(ty.poison(), |list, (size, at)| {
            let size = self.convert(UConvert, size, &self.size_type());
            self.emit(ty.clone(), format_args!("insertvalue {list}, {size}, {at}"))
        });
        self.in_memory(list)
    }
}
