//! The compiler's steps as passes, so that users can put their own between them.

use super::driver::{self, CompileOptions, Compiler, Consumer};
use super::optimize::{Remark, Settings};
use super::origins::Origins;
use crate::mlir::{Context, Failure, Op};
use crate::passes::{
    FinishModuleOptions, IsolateKernelsOptions, LowerMemRefOptions, Pass, VulkanPipelineOptions,
    declared_target,
};

/// `spirvane-isolate-kernels`.
pub struct IsolateKernels(Compiler);

impl Pass for IsolateKernels {
    type Options = IsolateKernelsOptions;

    fn new(Self::Options { target, fast_math }: Self::Options) -> Result<Self, String> {
        Compiler::new(&CompileOptions::new(target).fast_math(fast_math)).map(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        self.0.isolate(context, root).map(drop)
    }
}

/// `spirvane-lower-memref`. It leaves the ops that it does not know to the user's own passes.
pub struct LowerMemRef(Settings);

impl Pass for LowerMemRef {
    type Options = LowerMemRefOptions;

    fn new(Self::Options { opt_level, remarks }: Self::Options) -> Result<Self, String> {
        Ok(Self(Settings { optimizes: level(opt_level)? > 0, remarks }))
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        if root.is_function() {
            return Err(
                root.fail("spirvane-lower-memref changes signatures, so run it on a module")
            );
        }
        let is_device = |op: Op| op.name() == "gpu.module";
        let is_plain = |op: Op<'c>| {
            op.name() == "builtin.module"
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

    fn new(_: Self::Options) -> Result<Self, String> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let named = |name| root.children().find(|op| op.name() == name);
        let source = named("gpu.module").ok_or_else(|| {
            root.fail(
                "spirvane-finish-module is the last step of spirvane-vulkan-pipeline; run that",
            )
        })?;
        let code = named("spirv.module").unwrap_or(source);
        driver::finish(context, source, code, &Origins::default())?.replace(context, root)
    }
}

/// `spirvane-vulkan-pipeline`: all three.
pub struct VulkanPipeline(Compiler);

impl Pass for VulkanPipeline {
    type Options = VulkanPipelineOptions;

    fn new(
        Self::Options { target, fast_math, opt_level, remarks }: Self::Options,
    ) -> Result<Self, String> {
        let options = CompileOptions::new(target).fast_math(fast_math);
        Compiler::new(&options.opt_level(level(opt_level)?).remarks(remarks)).map(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let (compiled, remarks) = self.0.compile(context, root)?;
        show(context, remarks);
        compiled.replace(context, root)
    }
}

fn level(option: i32) -> Result<u32, String> {
    let level = u32::try_from(option).ok().filter(|&level| level <= 3);
    level.ok_or_else(|| format!("opt-level is {option}, but must be from 0 to 3"))
}

fn show<'c>(context: &Context<'c>, remarks: Vec<Remark<'c>>) {
    remarks.into_iter().for_each(|remark| context.remark(remark.location, remark.message));
}
