//! Entry points, from the attributes that clang gives them.

use khronos::{BuiltIn, Capability, ExecutionMode, ExecutionModel};

use super::Shader;
use super::stages::Stage;
use crate::llvm::Result;
use crate::llvm::ir::{Function, Module, Shape};
use crate::spirv::Version;
use crate::spirv::module::EntryPoint;
use crate::spirv::words::{Id, Opcode};

pub fn is_entry_point(function: Function) -> bool {
    function.has_body() && function.attributes().text("hlsl.shader").is_some()
}

fn local_size(function: Function) -> Result<[u32; 3]> {
    let text = function.attributes().text("hlsl.numthreads").unwrap_or_default();
    let sizes: Option<Vec<_>> =
        text.split(',').map(|it| it.trim().parse().ok().filter(|&it| it > 0)).collect();
    sizes.and_then(|it| it.try_into().ok()).ok_or_else(|| {
        untyped!(
            "a compute shader needs its workgroup's size, as in \"hlsl.numthreads\"=\"64,1,1\""
        )
    })
}

/// None unless every compute shader has the same.
pub fn workgroup_size(module: &Module) -> Option<[u32; 3]> {
    let computing = module.functions().filter(|&it| Stage::of(it) == Some(Stage::Compute));
    let mut sizes = computing.map(|it| local_size(it).ok());
    sizes.next()?.filter(|&first| sizes.all(|other| other == Some(first)))
}

/// Which four invocations of a workgroup give a derivative. The choice is HLSL's, and each mode
/// limits the size (VUID-StandaloneSpirv-DerivativeGroupQuadsKHR-10151 and DerivativeGroupLinearKHR-10152).
fn derivative_group([x, y, z]: [u32; 3]) -> Result<ExecutionMode> {
    match [y, z] {
        [1, 1] if x.is_multiple_of(4) => Ok(ExecutionMode::DerivativeGroupLinearKHR),
        _ if x.is_multiple_of(2) && y.is_multiple_of(2) => {
            Ok(ExecutionMode::DerivativeGroupQuadsKHR)
        }
        _ => Err(untyped!(
            "it takes a derivative, but its workgroup of {x},{y},{z} cannot be split into fours; make the first two sizes even, or the size 4n,1,1"
        )),
    }
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn declare_entry_points(
        &mut self,
        functions: &[(Id, Function<'m>)],
    ) -> Result<Vec<EntryPoint>> {
        let mut pending = Vec::from_iter(self.differentiating.iter().copied());
        while let Some(function) = pending.pop() {
            pending.extend(function.callers().filter(|&it| self.differentiating.insert(it)));
        }
        let is_checked =
            !self.interface.is_empty() && functions.iter().any(|it| is_entry_point(it.1));
        let interfaces = is_checked.then(|| self.select.out.interfaces());
        let mut entry_points = Vec::new();
        for &(id, function) in functions.iter().filter(|it| is_entry_point(it.1)) {
            let reached = interfaces.as_ref().map(|it| it.of(id, Version(4))).unwrap_or_default();
            let declared = self.declare_entry_point(id, function, &reached);
            entry_points.push(declared.map_err(|cause| cause.in_function(function))?);
        }
        Ok(entry_points)
    }

    fn declare_entry_point(
        &mut self,
        id: Id,
        function: Function<'m>,
        reached: &[Id],
    ) -> Result<EntryPoint> {
        let attributes = function.attributes();
        if function.parameters().next().is_some()
            || !matches!(function.result_type().shape(), Shape::Void)
        {
            return Err(untyped!("an entry point takes and gives nothing"));
        }
        let stage = Stage::of(function).ok_or_else(|| {
            let name = attributes.text("hlsl.shader").unwrap_or_default();
            untyped!("spirvane has compute, vertex and pixel shaders, and no {name:?}")
        })?;
        self.check_interface(stage, reached)?;
        let model = match stage {
            Stage::Compute => {
                self.describe_compute(id, function).map(|()| ExecutionModel::GLCompute)
            }
            Stage::Vertex => {
                self.describe_vertex(reached);
                Ok(ExecutionModel::Vertex)
            }
            Stage::Pixel => self.describe_pixel(id, reached).map(|()| ExecutionModel::Fragment),
        }?;
        if attributes.text("enable-maximal-reconvergence") == Some("true") {
            self.declare_mode(id, ExecutionMode::MaximallyReconvergesKHR, &[])?;
        }
        let name = String::from_utf8_lossy(function.value().name()).into();
        Ok(EntryPoint { function: id, name, model })
    }

    fn uses(&self, reached: &[Id], built_in: BuiltIn) -> bool {
        reached
            .iter()
            .filter_map(|it| self.interface.get(it))
            .any(|it| it.built_in() == Some(built_in))
    }

    fn describe_compute(&mut self, entry: Id, function: Function<'m>) -> Result {
        let size = local_size(function)?;
        self.declare_mode(entry, ExecutionMode::LocalSize, &size)?;
        if self.differentiating.contains(&function) {
            self.declare_mode(entry, derivative_group(size)?, &[])?;
        }
        Ok(())
    }

    /// VUID-Layer-Layer-04273 and VUID-ViewportIndex-ViewportIndex-04405
    fn describe_vertex(&mut self, reached: &[Id]) {
        use Capability::*;
        for (built_in, own) in
            [(BuiltIn::Layer, ShaderLayer), (BuiltIn::ViewportIndex, ShaderViewportIndex)]
        {
            if self.uses(reached, built_in) {
                let is_core = self.select.out.may_use(5);
                self.select.out.need(if is_core { own } else { ShaderViewportIndexLayerEXT });
            }
        }
    }

    fn describe_pixel(&mut self, entry: Id, reached: &[Id]) -> Result {
        self.declare_mode(entry, ExecutionMode::OriginUpperLeft, &[])?;
        // VUID-FragDepth-FragDepth-04216
        if self.uses(reached, BuiltIn::FragDepth) {
            self.declare_mode(entry, ExecutionMode::DepthReplacing, &[])?;
        }
        if self.uses(reached, BuiltIn::FragStencilRefEXT) {
            self.declare_mode(entry, ExecutionMode::StencilRefReplacingEXT, &[])?;
        }
        self.flatten_inputs(reached)
    }

    fn declare_mode(&mut self, entry: Id, mode: ExecutionMode, operands: &[u32]) -> Result {
        let modes = &mut self.select.out.module.execution_modes;
        Ok(modes.push_parts(Opcode::ExecutionMode as u16, &[&[entry, mode as u32], operands])?)
    }
}
