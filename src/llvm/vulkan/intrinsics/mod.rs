//! The intrinsics that only shaders have, and those of LLVM's that Vulkan needs in another form.

pub(super) mod math;

use khronos::GlslStd450Op::{self, *};
use khronos::{BuiltIn, MemorySemantics, Scope};

use super::Shader;
use super::pointers::{Address, intrinsic_name};
use super::stages::Stage;
use super::types::has_long_vector;
use crate::llvm::Result;
use crate::llvm::ir::Instruction;
use crate::llvm::select::{has_odd_width, is_ignored, stem};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::shader::{Flags, convert, glsl, integer};
use crate::spirv::words::{Id, Opcode};

/// Each is one instruction of GLSL.std.450.
const EXTENDED: [(&str, GlslStd450Op); 22] = [
    ("smax", SMax),
    ("smin", SMin),
    ("umax", UMax),
    ("umin", UMin),
    ("spv.cross", Cross),
    ("spv.degrees", Degrees),
    ("spv.distance", Distance),
    ("spv.faceforward", FaceForward),
    ("spv.frac", Fract),
    ("spv.length", Length),
    ("spv.lerp", FMix),
    ("spv.nclamp", NClamp),
    ("spv.normalize", Normalize),
    ("spv.radians", Radians),
    ("spv.reflect", Reflect),
    ("spv.refract", Refract),
    ("spv.rsqrt", InverseSqrt),
    ("spv.sclamp", SClamp),
    ("spv.smoothstep", SmoothStep),
    ("spv.step", Step),
    ("spv.uclamp", UClamp),
    ("spv.unpackhalf2x16", UnpackHalf2x16),
];

const DERIVATIVES: [(&str, Opcode); 7] = [
    ("spv.ddx", Opcode::DPdx),
    ("spv.ddx.coarse", Opcode::DPdxCoarse),
    ("spv.ddx.fine", Opcode::DPdxFine),
    ("spv.ddy", Opcode::DPdy),
    ("spv.ddy.coarse", Opcode::DPdyCoarse),
    ("spv.ddy.fine", Opcode::DPdyFine),
    ("spv.fwidth", Opcode::Fwidth),
];

/// One that takes an argument has three lanes, and gives that one.
const INPUTS: [(&str, BuiltIn); 11] = [
    ("__hlsl_wave_get_lane_index", BuiltIn::SubgroupLocalInvocationId),
    ("spv.flattened.thread.id.in.group", BuiltIn::LocalInvocationIndex),
    ("spv.group.id", BuiltIn::WorkgroupId),
    ("spv.num.subgroups", BuiltIn::NumSubgroups),
    ("spv.num.workgroups", BuiltIn::NumWorkgroups),
    ("spv.subgroup.id", BuiltIn::SubgroupId),
    ("spv.subgroup.local.invocation.id", BuiltIn::SubgroupLocalInvocationId),
    ("spv.subgroup.size", BuiltIn::SubgroupSize),
    ("spv.thread.id", BuiltIn::GlobalInvocationId),
    ("spv.thread.id.in.group", BuiltIn::LocalInvocationId),
    ("spv.wave.get.lane.count", BuiltIn::SubgroupSize),
];

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|it| it.0 == name).map(|it| it.1)
}

impl<'m> Shader<'_, 'm> {
    /// Whether `discard` can leave the invocation running as a helper, as HLSL's does.
    pub(super) fn can_demote(&self) -> bool {
        self.select.out.permits("SPV_EXT_demote_to_helper_invocation")
    }

    pub(super) fn check_discard(&self) -> Result {
        self.need_stage(&[Stage::Pixel], "discard, as it has no pixel", "return instead")
    }

    pub(super) fn intrinsic(
        &mut self,
        call: Instruction<'m>,
        symbol: &str,
    ) -> Result<Option<Typed>> {
        let name = symbol.strip_prefix("llvm.").map_or(symbol, stem);
        match name {
            _ if is_ignored(name) => Ok(None),
            _ if name.starts_with("spv.resource.") => self.resource_intrinsic(call),
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.move_bytes(call, name).map(|()| None)
            }
            "spv.discard" => {
                self.check_discard()?;
                self.select.out.statement(Opcode::DemoteToHelperInvocation, &[]).map(|()| None)
            }
            "spv.group.memory.barrier.with.group.sync" => {
                // VUID-StandaloneSpirv-None-04637
                self.need_stage(
                    &[Stage::Compute],
                    "wait for its workgroup, as it has none",
                    "use a fence",
                )?;
                let out = &mut *self.select.out;
                let semantics =
                    MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
                let (group, semantics) =
                    (out.word(Scope::Workgroup as u32)?.id, out.word(semantics.bits())?.id);
                out.statement(Opcode::ControlBarrier, &[group, group, semantics]).map(|()| None)
            }
            _ if has_odd_width(call) => self.compute(call),
            "__cxa_guard_acquire" | "__cxa_guard_release" => self.guard(call, name),
            "spv.workgroup.size" => self.workgroup_size(call).map(Some),
            _ => match self.shader_call(call, name)? {
                None if symbol.starts_with("llvm.") => self.compute(call),
                None => Err(untyped!("spirvane has no SPIR-V for the built-in function {symbol}")),
                made => Ok(made),
            },
        }
    }

    /// None if the selector knows it as it is.
    fn shader_call(&mut self, call: Instruction<'m>, name: &str) -> Result<Option<Typed>> {
        if let Some(built_in) = look_up(&INPUTS, name) {
            return self.input(call, built_in).map(Some);
        }
        if name == "spv.length"
            && let Some(made) = self.idiom(call)?
        {
            return Ok(Some(made));
        }
        if look_up(&DERIVATIVES, name).is_some() {
            let stages = [Stage::Pixel, Stage::Compute];
            self.need_stage(&stages, "take a derivative", "take it in the pixel shader")?;
            self.differentiating.extend(call.function());
        }
        let arguments: Vec<_> =
            call.arguments().map(|it| self.operand(it)).collect::<Result<_>>()?;
        let ty = self.select.type_of(call.value())?;
        match has_long_vector(call) {
            true => self.on_each_lane(name, ty, &arguments).map(Some),
            false => self.flagged_function(name, math::flags_of(call), ty, &arguments),
        }
    }

    pub(super) fn shader_function(
        &mut self,
        name: &str,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Option<Typed>> {
        self.flagged_function(name, Flags::default(), ty, arguments)
    }

    fn flagged_function(
        &mut self,
        name: &str,
        flags: Flags,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Option<Typed>> {
        let out = &mut *self.select.out;
        if let Some(made) = self.library.intrinsic(out, name, flags, arguments)? {
            return Ok(Some(made));
        }
        let is_bool = out.lane_kind(ty) == Kind::Bool;
        if let Some(op) = look_up(&EXTENDED, name).filter(|_| !is_bool) {
            return glsl::call(out, op, ty, arguments).map(Some);
        }
        Some(match (name, arguments) {
            (_, &[number, default]) if name.contains("__spirv_SpecConstant") => {
                out.specialization_constant(ty, number, default)
            }
            ("ctpop", &[x]) if !is_bool => integer::on_words(out, Opcode::BitCount, x),
            ("bitreverse", &[x]) if !is_bool => integer::on_words(out, Opcode::BitReverse, x),
            ("bswap", &[x]) => self.select.swap_bytes(x),
            ("fptosi.sat" | "fptoui.sat", &[x]) if !is_bool => {
                convert::saturate_to_integer(out, x, ty, name == "fptosi.sat")
            }
            ("spv.firstbitlow", &[x]) => integer::find_bit(out, FindILsb, x),
            ("spv.firstbitshigh", &[x]) => integer::find_bit(out, FindSMsb, x),
            ("spv.firstbituhigh", &[x]) => integer::find_bit(out, FindUMsb, x),
            ("spv.saturate", &[x]) => {
                let operands = [x, out.float(ty, 0.0)?, out.float(ty, 1.0)?];
                glsl::apply(out, FClamp, &operands)
            }
            ("spv.sign", &[x]) if out.is_float(x.ty) => glsl::apply(out, FSign, &[x])
                .and_then(|it| out.op(Opcode::ConvertFToS, ty, &[it.id])),
            ("spv.sign", &[x]) => {
                glsl::apply(out, SSign, &[x]).and_then(|it| out.resize(it, 32, true))
            }
            (_, &[x]) if name.starts_with("spv.") => match look_up(&DERIVATIVES, name) {
                Some(opcode) => self.derivative(opcode, x),
                None => return Ok(None),
            },
            _ => return Ok(None),
        })
        .transpose()
    }

    fn input(&mut self, call: Instruction<'m>, built_in: BuiltIn) -> Result<Typed> {
        let word = self.select.out.word_type()?;
        if call.arguments().next().is_none() {
            return self.load_built_in(built_in, word);
        }
        let triple = self.select.out.ty(Kind::Vector(word, 3))?;
        self.load_built_in(built_in, triple).and_then(|whole| self.dimension(call, whole))
    }

    fn workgroup_size(&mut self, call: Instruction<'m>) -> Result<Typed> {
        // VUID-WorkgroupSize-WorkgroupSize-04425
        self.need_stage(&[Stage::Compute], "ask for its workgroup's size", "pass it in a buffer")?;
        let sizes = self.workgroup_size.ok_or_else(|| {
            untyped!("the workgroup's size is known only if all compute shaders have the same")
        })?;
        let out = &mut *self.select.out;
        let lanes = [out.word(sizes[0])?, out.word(sizes[1])?, out.word(sizes[2])?];
        let triple = out.ty(Kind::Vector(lanes[0].ty, 3))?;
        let whole = out.constant(Opcode::ConstantComposite, triple, &ids(&lanes))?;
        self.dimension(call, whole)
    }

    /// The lane that the call's argument asks for.
    fn dimension(&mut self, call: Instruction<'m>, whole: Typed) -> Result<Typed> {
        let (lane, ty) = (call.operand(0), self.select.type_of(call.value())?);
        let (word, bits) = (self.select.out.word_type()?, self.select.out.bits(ty));
        let value = match lane.word() {
            Some(lane @ 0..3) => self.select.out.extract(whole, &[lane])?,
            Some(_) => return Err(untyped!("a dimension is 0, 1 or 2")),
            None => self.operand(lane).and_then(|it| {
                self.select.out.op(Opcode::VectorExtractDynamic, word, &[whole.id, it.id])
            })?,
        };
        self.select.out.resize(value, bits, false)
    }

    /// Around the first run of a static local's initializer. Each invocation has its own.
    fn guard(&mut self, call: Instruction<'m>, name: &str) -> Result<Option<Typed>> {
        let flag = self.pointer(call.operand(0))?;
        let access = self.access(self.module.integer_type(8), 0, false);
        if name.ends_with("release") {
            let one =
                self.select.ty(access.goal.ty).and_then(|ty| self.select.out.number(ty, 1))?;
            return self.write(&flag, access, one).map(|()| None);
        }
        let (state, ty) = (self.read(&flag, access)?, self.select.type_of(call.value())?);
        let is_first = self.select.out.test_number(Opcode::IEqual, state, 0)?;
        self.select.out.bool_to_number(is_first, ty, 1).map(Some)
    }

    /// Vulkan has them for 32 bits only.
    fn derivative(&mut self, opcode: Opcode, x: Typed) -> Result<Typed> {
        let out = &mut *self.select.out;
        let single = out.with_lanes_of(x.ty, Kind::Float(32))?;
        if single == x.ty {
            return out.op(opcode, single, &[x.id]);
        }
        let wide = out.op(Opcode::FConvert, single, &[x.id])?;
        out.op(opcode, single, &[wide.id]).and_then(|it| out.op(Opcode::FConvert, x.ty, &[it.id]))
    }

    fn resource_intrinsic(&mut self, call: Instruction<'m>) -> Result<Option<Typed>> {
        let name = intrinsic_name(call).unwrap_or_default().trim_start_matches("resource.");
        if name == "nonuniformindex" {
            let index = self.operand(call.operand(0))?;
            let copy = self.select.out.op(Opcode::CopyObject, index.ty, &[index.id])?;
            return [index, copy]
                .into_iter()
                .try_for_each(|it| self.mark_non_uniform(it))
                .map(|()| Some(copy));
        }
        let handle = self.handle(call.operand(0))?;
        let arguments: Vec<_> =
            call.arguments().skip(1).map(|it| self.operand(it)).collect::<Result<_>>()?;
        let coordinate = arguments.first().map(|&it| self.local(it));
        self.each_option(&handle, &mut |this, handle| {
            let texel = Address { coordinate, ..handle.clone() };
            match (name, &arguments[..]) {
                ("updatecounter", &[step]) => this.update_counter(handle, step).map(Some),
                ("getdimensions.x", []) => this.length_of(handle).map(Some),
                ("load.typedbuffer", [_]) => this
                    .select
                    .ty(call.value().ty())
                    .and_then(|ty| this.read_texel(&texel, ty))
                    .map(Some),
                ("store.typedbuffer", &[_, value]) => {
                    this.write_texel(&texel, value).map(|()| None)
                }
                _ => Err(untyped!(
                    "spirvane has no SPIR-V for the intrinsic llvm.spv.resource.{name}"
                )),
            }
        })
    }
}
