//! The compiler's steps as passes, so that users can put their own between them.

use super::driver::{self, CompileOptions, Compiler, Consumer};
use super::optimize::{Remark, Settings};
use super::origins::Origins;
use super::{TARGET, Unit, is_kernel};
use crate::mlir::{AttributeExt, Context, Failure, NewOp, Op, OwnedOp, Place, Printed, ops};
use crate::passes::{
    FinishModuleOptions, IsolateKernelsOptions, LowerMemRefOptions, ModuleToBinaryOptions, Pass,
    VulkanPipelineOptions, declared_target,
};
use crate::reflection::ATTRIBUTE;

/// `spirvane-isolate-kernels`.
pub struct IsolateKernels(Compiler);

impl Pass for IsolateKernels {
    type Options = IsolateKernelsOptions;

    fn new(
        Self::Options { target, fast_math, push_scalars }: Self::Options,
    ) -> Result<Self, crate::Error> {
        Compiler::new(&CompileOptions::new(target).fast_math(fast_math).push_scalars(push_scalars))
            .map(Self)
            .map_err(Into::into)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        self.0.isolate(context, root).map(drop)
    }
}

/// `spirvane-lower-memref`. It leaves the ops that it does not know to the user's own passes.
pub struct LowerMemRef(Settings);

impl Pass for LowerMemRef {
    type Options = LowerMemRefOptions;

    fn new(Self::Options { opt_level, remarks }: Self::Options) -> Result<Self, crate::Error> {
        Ok(Self(Settings { optimizes: level(opt_level)? > 0, remarks }))
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        if root.is_function() {
            return Err(
                root.fail("spirvane-lower-memref changes signatures, so run it on a module")
            );
        }
        let is_device = |op: Op| op.name() == ops::gpu::MODULE;
        let is_plain = |op: Op<'c>| {
            op.name() == ops::builtin::MODULE
                && !op.children().any(is_device)
                && declared_target(context, op).is_some()
        };
        let modules = root.walk_into(|op| !op.is_function());
        Vec::from_iter(modules.filter(|&op| is_device(op) || is_plain(op)))
            .into_iter()
            .try_for_each(|module| {
                driver::lower(context, module, Consumer::Passes, self.0)
                    .map(|(_, remarks)| show(context, remarks))
            })
    }
}

/// `spirvane-finish-module`.
pub struct FinishModule;

impl Pass for FinishModule {
    type Options = FinishModuleOptions;

    fn new(_: Self::Options) -> Result<Self, crate::Error> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let named = |name| root.children().find(|op| op.name() == name);
        let source = named(ops::gpu::MODULE).ok_or_else(|| {
            root.fail(
                "spirvane-finish-module is the last step of spirvane-vulkan-pipeline; run that",
            )
        })?;
        let code = named(ops::spirv::MODULE).unwrap_or(source);
        driver::finish(context, source, code, &Origins::default())?.replace(context, root)
    }
}

/// `spirvane-vulkan-pipeline`: all three.
pub struct VulkanPipeline(Compiler);

impl Pass for VulkanPipeline {
    type Options = VulkanPipelineOptions;

    fn new(
        Self::Options { target, fast_math, push_scalars, opt_level, remarks }: Self::Options,
    ) -> Result<Self, crate::Error> {
        let options = CompileOptions::new(target).fast_math(fast_math).push_scalars(push_scalars);
        Compiler::new(&options.opt_level(level(opt_level)?).remarks(remarks))
            .map(Self)
            .map_err(Into::into)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let (compiled, remarks) = self.0.compile(context, root)?;
        show(context, remarks);
        compiled.replace(context, root)
    }
}

/// `spirvane-module-to-binary`.
pub struct ModuleToBinary(Compiler);

impl Pass for ModuleToBinary {
    type Options = ModuleToBinaryOptions;

    fn new(
        Self::Options { target, fast_math, push_scalars, opt_level, remarks }: Self::Options,
    ) -> Result<Self, crate::Error> {
        let options = VulkanPipelineOptions { target, fast_math, push_scalars, opt_level, remarks };
        VulkanPipeline::new(options).map(|pipeline| Self(pipeline.0))
    }

    /// A module whose targets are all of other kinds is left for `gpu-module-to-binary`.
    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let is_ours = |op: &Op<'c>| {
            let targets = op.attribute("targets").map(AttributeExt::elements).unwrap_or_default();
            op.name() == ops::gpu::MODULE
                && op.children().any(is_kernel)
                && (targets.is_empty() || targets.iter().any(|&it| context.target(it).is_some()))
        };
        let modules = Vec::from_iter(root.walk_into(|op| !op.is_function()).filter(is_ours));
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
    fn binary_of<'c>(&self, context: &Context<'c>, module: Op<'c>) -> Result<OwnedOp<'c>, Failure> {
        let others = module.attribute("targets").map(AttributeExt::elements).unwrap_or_default();
        if others.len() > 1 {
            return Err(module.fail("it has several targets; give each a gpu.module of its own"));
        }
        let unit = Unit::copy_of(context, module);
        let (compiled, remarks) = self.0.compile(context, *unit.root)?;
        show(context, remarks);
        let target = unit.root.attribute(TARGET).map(Printed::text).unwrap_or_default();
        let escaped =
            |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("\\{byte:02X}")));
        let (json, binary) = (escaped(compiled.reflection.as_bytes()), escaped(&compiled.binary));
        let object = format!(
            "#gpu.object<{target}, properties = {{{ATTRIBUTE} = \"{json}\"}}, \"{binary}\">"
        );
        let parts = context.parse_attribute(&object).zip(module.attribute("sym_name"));
        let (object, name) = parts.ok_or_else(|| {
            module.fail("this MLIR cannot make a #gpu.object for a SPIR-V target")
        })?;
        let handler = module
            .attribute("offloadingHandler")
            .or_else(|| context.parse_attribute("#gpu.select_object"));
        let mut attributes = vec![("sym_name", name), ("objects", context.array(&[object]))];
        attributes.extend(handler.map(|it| ("offloadingHandler", it)));
        Ok(context
            .builder
            .detached(NewOp::new(ops::gpu::BINARY, &[]).attributes(&attributes), module.location()))
    }
}

fn level(option: i32) -> Result<u32, String> {
    let level = u32::try_from(option).ok().filter(|&level| level <= 3);
    level.ok_or_else(|| format!("opt-level is {option}, but must be from 0 to 3"))
}

fn show<'c>(context: &Context<'c>, remarks: Vec<Remark<'c>>) {
    remarks.into_iter().for_each(|remark| context.remark(remark.location, remark.message));
}
