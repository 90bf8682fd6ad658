//! Declares a module's entry points, and tells each function its workgroup's size.
//!
//! A kernel becomes a `GLCompute` entry point, with its size in the execution mode `LocalSize`. In
//! a kernel, `gpu.block_dim` is then a constant. But SPIR-V's built-in `WorkgroupSize` is one
//! constant for the whole module. So if the kernels differ in size, a helper reads the size from a
//! private variable, which each kernel sets as it starts.

use std::borrow::Cow;

use khronos::{ExecutionMode, ExecutionModel, StorageClass};
use rustc_hash::FxHashSet;

use super::float;
use crate::binary::Writer;
use crate::kernel::entry_points::{abi_number, workgroup_size};
use crate::kernel::queries::is_kernel;
use crate::mlir::{Context, ENTRY_ABI, Op, SYMBOL_NAME, ops};
use crate::spirv::module::{EntryPoint, Kind, Result, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode;

/// The most parameters of a function, from "Universal Limits" in the SPIR-V specification.
const MAX_PARAMETERS: usize = 255;

const ONLY_KERNELS: &str =
    "only a kernel can be an entry point; call its function from a `gpu.func ... kernel`";

/// The kernels of the module that is being written.
pub struct Kernels<'c> {
    /// Each kernel with its workgroup size, in the module's order.
    all: Vec<(Op<'c>, [u32; 3])>,
    names: FxHashSet<Cow<'c, str>>,
    /// Whether the user has converted the kernels to a `spirv.module`.
    is_converted: bool,
    /// The `spirv.EntryPoint`s of such a module that name no kernel. The user has written their
    /// execution modes, so none are added.
    adopted: Vec<Op<'c>>,
    /// How many of the kernels have been started.
    written: usize,
    /// The size of every kernel, if they are alike.
    common_size: Option<[u32; 3]>,
    /// The size that the function being written sees, if it can have only one.
    size: Option<[u32; 3]>,
    /// Whether a helper asks for a size that differs between kernels.
    shares_size: bool,
    /// The variable in which each kernel then leaves its size.
    size_variable: Option<Typed>,
}

impl<'c> Kernels<'c> {
    pub fn of(context: &Context<'c>, module: Op<'c>) -> Self {
        // A user's conversion to `spirv.func` keeps only the ABI attribute.
        let is_converted = module.name() == ops::spirv::MODULE;
        let is_entry =
            |op: &Op| if is_converted { op.attribute(ENTRY_ABI).is_some() } else { is_kernel(*op) };
        let sized = |op| (op, workgroup_size(context, op).unwrap_or([1; 3]));
        let all = Vec::from_iter(module.children().filter(is_entry).map(sized));
        let first_size = all.first().map(|&(_, size)| size);
        let common_size = first_size.filter(|&first| all.iter().all(|&(_, size)| size == first));
        let mut in_helpers = module.children().filter(|op| !is_entry(op)).flat_map(Op::walk);
        let shares_size =
            common_size.is_none() && in_helpers.any(|op| op.name() == ops::gpu::BLOCK_DIM);
        Self {
            names: all.iter().filter_map(|(kernel, _)| kernel.symbol_name()).collect(),
            all,
            is_converted,
            adopted: Vec::new(),
            written: 0,
            common_size,
            size: None,
            shares_size,
            size_variable: None,
        }
    }

    /// Returns whether a `spirv.EntryPoint` or `spirv.ExecutionMode` names one of the kernels.
    fn is_about_a_kernel(&self, op: Op<'c>) -> bool {
        op.string("fn").is_some_and(|name| self.names.contains(&name))
    }

    /// Takes note of a `spirv.EntryPoint` that the user wrote. Its interface will be worked out
    /// again.
    pub fn adopt_entry_point(&mut self, op: Op<'c>) -> Result {
        match self.is_converted {
            _ if self.is_about_a_kernel(op) => {}
            true => self.adopted.push(op),
            false => return Err(unsupported!("{ONLY_KERNELS}")),
        }
        Ok(())
    }

    /// Refuses a `spirv.ExecutionMode` that sets a kernel's size, or that is for no entry point.
    pub fn check_mode(&self, context: &Context<'c>, op: Op<'c>) -> Result {
        let is_size = matches!(
            context.syntax_of(op, "execution_mode").keyword(),
            "LocalSize" | "LocalSizeId"
        );
        match self.is_about_a_kernel(op) {
            true if is_size => Err(invalid!("a kernel's size is in its {ENTRY_ABI}; set it there")),
            false if !self.is_converted => Err(unsupported!("{ONLY_KERNELS}")),
            _ => Ok(()),
        }
    }

    /// Starts the body of `function`. Functions are written in the module's order.
    pub fn enter(&mut self, out: &mut TypedBuilder, function: Op<'c>) -> Result {
        let own = self.all.get(self.written).filter(|&&(kernel, _)| kernel == function);
        let own = own.map(|&(_, size)| size);
        self.written += usize::from(own.is_some());
        self.size = own.or(self.common_size);
        let Some(size) = own.filter(|_| self.shares_size) else { return Ok(()) };
        let variable = self.size_variable(out)?;
        let parts = size.into_iter().map(|part| out.word(part)).collect::<Result<Vec<_>>>()?;
        let size =
            out.constant(Opcode::ConstantComposite, out.pointer(variable.ty)?.1, &ids(&parts))?;
        out.statement(Opcode::Store, &[variable.id, size.id])
    }

    fn size_variable(&mut self, out: &mut TypedBuilder) -> Result<Typed> {
        if let Some(known) = self.size_variable {
            return Ok(known);
        }
        let word = out.word_type()?;
        let size = out.ty(Kind::Vector(word, 3))?;
        Ok(*self.size_variable.insert(out.global(StorageClass::Private, size, None)?))
    }

    /// Writes the workgroup's size in one dimension, for the function that is being written.
    pub fn block_dim(&mut self, out: &mut TypedBuilder, dimension: u32) -> Result<Typed> {
        if let Some(size) = self.size {
            return out.word(size[dimension as usize]);
        }
        let size = self.size_variable(out).and_then(|variable| out.load(variable))?;
        out.extract(size, &[dimension])
    }

    /// Writes each kernel's execution modes, and returns the module's entry points.
    pub fn declare(&self, writer: &mut Writer<'_, 'c>, fast_math: bool) -> Result<Vec<EntryPoint>> {
        let mut entry_points = Vec::new();
        let stated = float::StatedModes::of(&writer.out);
        for &(kernel, [x, y, z]) in &self.all {
            let symbol =
                kernel.attribute(SYMBOL_NAME).ok_or_else(|| invalid!("a kernel has no name"))?;
            let function = writer.symbol_id(symbol)?;
            let mode = [function, ExecutionMode::LocalSize as u32, x, y, z];
            writer.out.module.execution_modes.push(Opcode::ExecutionMode, &mode)?;
            let target_width = abi_number(writer.context, kernel, "target_width");
            float::declare_modes(&mut writer.out, function, fast_math, target_width, &stated)?;
            let name = kernel.symbol_name().unwrap_or_default().into_owned();
            entry_points.push(EntryPoint { function, name, model: ExecutionModel::GLCompute });
        }
        for op in &self.adopted {
            let symbol =
                op.attribute("fn").ok_or_else(|| invalid!("an entry point has no name"))?;
            let function = writer.symbol_id(symbol)?;
            let name = op.string("fn").unwrap_or_default().into_owned();
            entry_points.push(EntryPoint { function, name, model: ExecutionModel::GLCompute });
        }
        Ok(entry_points)
    }
}

/// Refuses a kernel that still has arguments, and a helper that has too many.
pub fn check_signature(function: Op) -> Result {
    let count = function.blocks().next().map_or(0, |entry| entry.arguments().count());
    match count {
        1.. if is_kernel(function) => {
            Err(invalid!("it still has arguments; run spirvane-lower-memref first"))
        }
        ..=MAX_PARAMETERS => Ok(()),
        _ => Err(over_limit!(
            "it has {count} parameters, and SPIR-V allows {MAX_PARAMETERS}; pass some in a \
             vector or a memref"
        )),
    }
}
