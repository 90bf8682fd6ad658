//! The kernel compiler as MLIR passes, for `mlir-opt` and other builds of MLIR.
//!
//! `spirvane-vulkan-pipeline` does everything. Its three parts are passes too, so that users can
//! put their own between them. Each pass here only checks its options, which `td/Passes.td`
//! declares, finds the modules to work on, and calls the [`driver`].

use super::driver::{self, Compiler, Consumer};
use super::optimize::{Remark, Settings};
use super::options::CompileOptions;
use super::origins::Origins;
use super::queries::is_kernel;
use super::unit::Unit;
use crate::Error;
use crate::mlir::{
    AttributeExt, Context, Failure, NewOp, Op, OwnedOp, Place, Printed, Root, SYMBOL_NAME, TARGET,
    ops,
};
use crate::passes::{
    FinishModuleOptions, IsolateKernelsOptions, LowerMemRefOptions, ModuleToBinaryOptions, Pass,
    VulkanPipelineOptions,
};
use crate::reflection::ATTRIBUTE;

/// `spirvane-isolate-kernels` drops host code, and leaves one `gpu.module` that has a target.
pub struct IsolateKernels(Compiler);

impl Pass for IsolateKernels {
    type Options = IsolateKernelsOptions;

    fn new(
        Self::Options { target, fast_math, push_scalars }: Self::Options,
    ) -> Result<Self, Error> {
        let options = CompileOptions::new(target).fast_math(fast_math).push_scalars(push_scalars);
        Ok(Self(Compiler::new(&options)?))
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        self.0.isolate(context, root.into_op()).map(drop)
    }
}

/// `spirvane-lower-memref` expands, lowers and optimises each `gpu.module`, and each other module
/// that has a target. It leaves the ops that it does not know to the user's own passes.
pub struct LowerMemRef(Settings);

impl Pass for LowerMemRef {
    type Options = LowerMemRefOptions;

    fn new(Self::Options { opt_level, remarks }: Self::Options) -> Result<Self, Error> {
        Ok(Self(Settings { optimizes: checked_level(opt_level)? > 0, remarks }))
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        let root = root.into_op();
        if root.is_function() {
            return Err(root.fail(invalid!(
                "spirvane-lower-memref changes signatures, so run it on a module"
            )));
        }
        let is_device = |op: Op| op.name() == ops::gpu::MODULE;
        let is_plain = |op: Op<'c>| {
            op.name() == ops::builtin::MODULE
                && !op.children().any(is_device)
                && context.declared_target(op).is_some()
        };
        // Lowering may replace every op in a module, so nested modules are looked for only
        // afterwards.
        let mut pending = vec![root];
        while let Some(op) = pending.pop() {
            if is_device(op) || is_plain(op) {
                let (_, remarks) = driver::lower(context, op, Consumer::Passes, self.0)?;
                emit_remarks(context, remarks);
            }
            let inner = Vec::from_iter(op.children().filter(|inner| !inner.is_function()));
            pending.extend(inner.into_iter().rev());
        }
        Ok(())
    }
}

/// `spirvane-finish-module` turns the lowered kernels into a `spirv.module`.
pub struct FinishModule;

impl Pass for FinishModule {
    type Options = FinishModuleOptions;

    fn new(_: Self::Options) -> Result<Self, crate::Error> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        let root = root.into_op();
        let named = |name| root.children().find(|op| op.name() == name);
        let source = named(ops::gpu::MODULE).ok_or_else(|| {
            root.fail(invalid!(
                "spirvane-finish-module is the last step of spirvane-vulkan-pipeline; run that"
            ))
        })?;
        let code = named(ops::spirv::MODULE).unwrap_or(source);
        driver::finish(context, source, code, &Origins::default())?.replace(context, root)
    }
}

/// `spirvane-vulkan-pipeline` does the work of the three passes above.
pub struct VulkanPipeline(Compiler);

impl Pass for VulkanPipeline {
    type Options = VulkanPipelineOptions;

    fn new(
        Self::Options { target, fast_math, push_scalars, opt_level, remarks }: Self::Options,
    ) -> Result<Self, crate::Error> {
        let options = CompileOptions::new(target).fast_math(fast_math).push_scalars(push_scalars);
        Ok(Self(Compiler::new(&options.opt_level(checked_level(opt_level)?).remarks(remarks))?))
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        let root = root.into_op();
        let (compiled, remarks) = self.0.compile(context, root)?;
        emit_remarks(context, remarks);
        compiled.replace(context, root)
    }
}

/// `spirvane-module-to-binary` replaces each `gpu.module` that has kernels with a `gpu.binary`, and
/// keeps host code.
pub struct ModuleToBinary(Compiler);

impl Pass for ModuleToBinary {
    type Options = ModuleToBinaryOptions;

    fn new(
        Self::Options { target, fast_math, push_scalars, opt_level, remarks }: Self::Options,
    ) -> Result<Self, crate::Error> {
        let options = VulkanPipelineOptions { target, fast_math, push_scalars, opt_level, remarks };
        VulkanPipeline::new(options).map(|pipeline| Self(pipeline.0))
    }

    /// A module that has targets, but none for SPIR-V, is left for `gpu-module-to-binary`.
    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        let root = root.into_op();
        let is_for_spirv = |op: &Op<'c>| {
            let targets = op.attribute("targets").map(AttributeExt::elements).unwrap_or_default();
            op.name() == ops::gpu::MODULE
                && op.children().any(is_kernel)
                && (targets.is_empty() || targets.iter().any(|&it| context.target(it).is_some()))
        };
        let modules = Vec::from_iter(root.walk_into(|op| !op.is_function()).filter(is_for_spirv));
        // Every module is compiled before any is replaced, so that each error is reported.
        let binaries =
            Vec::from_iter(modules.iter().map(|&module| self.binary_of(context, module)));
        for (module, binary) in
            modules.into_iter().zip(binaries.into_iter().collect::<Result<Vec<_>, _>>()?)
        {
            binary.insert(Place::Before(module));
            context.builder.erase(module);
        }
        Ok(())
    }
}

impl ModuleToBinary {
    /// Compiles a copy of `module`, and returns a `gpu.binary` that has its code and reflection.
    fn binary_of<'c>(&self, context: &Context<'c>, module: Op<'c>) -> Result<OwnedOp<'c>, Failure> {
        let targets = module.attribute("targets").map(AttributeExt::elements).unwrap_or_default();
        if targets.len() > 1 {
            return Err(module
                .fail(unsupported!("it has several targets; give each a gpu.module of its own")));
        }
        let unit = Unit::copy_of(context, module);
        let (compiled, remarks) = self.0.compile(context, *unit.root)?;
        emit_remarks(context, remarks);
        let target = unit.root.attribute(TARGET).map(Printed::text).unwrap_or_default();
        let escaped =
            |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("\\{byte:02X}")));
        let (json, binary) =
            (escaped(compiled.compact_reflection().as_bytes()), escaped(&compiled.binary));
        let object = format!(
            "#gpu.object<{target}, properties = {{{ATTRIBUTE} = \"{json}\"}}, \"{binary}\">"
        );
        let parts = context.parse_attribute(&object).zip(module.attribute(SYMBOL_NAME));
        let (object, name) = parts.ok_or_else(|| {
            module.fail(unsupported!("this MLIR cannot make a #gpu.object for a SPIR-V target"))
        })?;
        let handler = module
            .attribute("offloadingHandler")
            .or_else(|| context.parse_attribute("#gpu.select_object"));
        let mut attributes = vec![(SYMBOL_NAME, name), ("objects", context.array(&[object]))];
        attributes.extend(handler.map(|it| ("offloadingHandler", it)));
        Ok(context
            .builder
            .detached(NewOp::new(ops::gpu::BINARY, &[]).attributes(&attributes), module.location()))
    }
}

fn checked_level(option: i32) -> Result<u32, Error> {
    let level = u32::try_from(option).ok().filter(|&level| level <= 3);
    level.ok_or_else(|| invalid!("opt-level is {option}, but must be from 0 to 3"))
}

fn emit_remarks<'c>(context: &Context<'c>, remarks: Vec<Remark<'c>>) {
    remarks.into_iter().for_each(|remark| context.remark(remark.location, remark.message));
}
