//! The pipeline from `gpu.module`s to one `spirv.module` that Vulkan accepts.

mod entry_points;
mod finish;
mod isolate;
mod needs;
mod verify;

pub use finish::FinishModule;
pub use isolate::IsolateKernels;
pub use verify::verify_functions;

const ENTRY_ABI: &str = "spirv.entry_point_abi";

pub const PIPELINE_NAME: &str = "spirvane-vulkan-pipeline";
pub const PIPELINE_SUMMARY: &str = "Compile GPU kernels to one spirv.module for Vulkan";

/// A pass, as a textual pipeline has it.
#[derive(Clone, Copy)]
pub enum Step {
    Ours(&'static str),
    Upstream(&'static str),
    /// One of upstream's that only some kernels need, and that some hosts lack.
    Optional(&'static str),
}

impl Step {
    pub fn text(self) -> &'static str {
        let (Self::Ours(text) | Self::Upstream(text) | Self::Optional(text)) = self;
        text
    }

    pub fn name(self) -> &'static str {
        self.text().split_once('{').map_or(self.text(), |(name, _)| name)
    }
}

/// Each group of steps, with the op that it is nested under. The first step takes the pipeline's options.
///
/// `convert-gpu-to-spirv` brings upstream's arith, scf, func and vector patterns. It
/// has memref patterns too, but by then there is nothing for them to match.
pub const PIPELINE: &[(Option<&str>, &[Step])] = {
    use Step::*;
    &[
        (None, &[Ours("spirvane-isolate-kernels")]),
        (
            Some("gpu.module"),
            &[
                Optional("lower-affine"),
                Optional("convert-complex-to-standard"),
                Optional("arith-expand"),
                Optional("math-expand-ops{ops=exp2,fpowi}"),
                Ours("spirvane-lower-memref"),
                Upstream("cse"),
                Optional("convert-math-to-spirv"),
                Optional("convert-ub-to-spirv"),
            ],
        ),
        (None, &[Upstream("convert-gpu-to-spirv")]),
        (Some("spirv.module"), &[Upstream("canonicalize"), Upstream("cse")]),
        (None, &[Ours("spirvane-finish-module")]),
    ]
};

/// With `{}` where the options go.
pub fn pipeline_text(is_registered: impl Fn(&str) -> bool) -> String {
    let groups = PIPELINE.iter().map(|(anchor, steps)| {
        let present = steps
            .iter()
            .filter(|step| !matches!(step, Step::Optional(_)) || is_registered(step.name()));
        let steps = Vec::from_iter(present.map(|step| step.text())).join(",");
        anchor.map_or(steps.clone(), |anchor| format!("{anchor}({steps})"))
    });
    Vec::from_iter(groups).join(",").replacen(',', "{},", 1)
}
