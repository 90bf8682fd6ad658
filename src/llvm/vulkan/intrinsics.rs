//! Translates calls of built-in functions: the `llvm.spv.` intrinsics that clang emits for HLSL,
//! and those of LLVM's own that need another form in Vulkan.
//!
//! Each is matched by its name without `llvm.` and without the types that it is overloaded on.
//! An intrinsic that is not found here is left to the selector. With types left out:
//!
//! ```text
//! llvm.spv.lerp.f32(%x, %y, %t)       OpExtInst %glsl FMix %x %y %t
//! llvm.spv.saturate.f32(%x)           OpExtInst %glsl FClamp %x 0.0 1.0
//! llvm.spv.thread.id.i32(1)           %ids = OpLoad %GlobalInvocationId
//!                                     OpCompositeExtract %ids 1
//! ```

use khronos::GlslStd450Op::{self, *};
use khronos::{BuiltIn, MemorySemantics, Scope};
use rustc_hash::FxHashSet;

use super::access::{self, Access};
use super::addresses::Address;
use super::builder::Builder;
use super::calls::intrinsic_name;
use super::globals::Globals;
use super::math::{MathLibrary, flags_of};
use super::pointers::Pointers;
use super::stages::{self, Stage};
use super::types::has_long_vector;
use super::{arithmetic, copies, idioms, long_vectors, resources, texels};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction};
use crate::llvm::select::{has_odd_width, is_ignored, stem};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::shader::{Flags, convert, glsl, integer};
use crate::spirv::words::{Id, Opcode};

/// The intrinsics that are each one instruction of GLSL.std.450.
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

/// The functions that read a built-in input. If one takes an argument, the input has three lanes
/// and the argument selects one.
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

pub fn is_derivative(call: Instruction) -> bool {
    let is_named = |name| DERIVATIVES.iter().any(|it| it.0.strip_prefix("spv.") == Some(name));
    intrinsic_name(call).is_some_and(is_named)
}

/// What the intrinsics need to know about the module, and what they find out about it.
pub struct Intrinsics<'m> {
    math: MathLibrary,
    /// The workgroup size of the module's compute shaders, if they all have the same.
    workgroup_size: Option<[u32; 3]>,
    /// The functions that take a derivative, for which a compute shader needs an execution mode.
    pub derivative_users: FxHashSet<Function<'m>>,
}

impl<'m> Intrinsics<'m> {
    pub fn new(math: MathLibrary, workgroup_size: Option<[u32; 3]>) -> Self {
        Self { math, workgroup_size, derivative_users: FxHashSet::default() }
    }

    /// Translates a call of the built-in function `symbol`, and returns its result if it has one.
    pub fn translate(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        pointers: &mut Pointers<'_, 'm>,
        call: Instruction<'m>,
        symbol: &str,
    ) -> Result<Option<Typed>> {
        let name = symbol.strip_prefix("llvm.").map_or(symbol, stem);
        match name {
            _ if is_ignored(name) => Ok(None),
            _ if name.starts_with("spv.resource.") => use_resource(builder, pointers, call),
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                copies::translate(builder, pointers, call, name).map(|()| None)
            }
            // A discard that must be an `OpKill` is a terminator, which `control` writes instead.
            "spv.discard" => {
                stages::check_discard(builder.stage)?;
                builder.out().statement(Opcode::DemoteToHelperInvocation, &[]).map(|()| None)
            }
            "spv.group.memory.barrier.with.group.sync" => workgroup_barrier(builder).map(|()| None),
            _ if has_odd_width(call) => arithmetic::translate_plainly(builder, call),
            "__cxa_guard_acquire" | "__cxa_guard_release" => guard(builder, pointers, call, name),
            "spv.workgroup.size" => self.workgroup_size(builder, call).map(Some),
            _ => {
                if let Some(built_in) = look_up(&INPUTS, name) {
                    return read_input(builder, pointers.globals, call, built_in).map(Some);
                }
                match self.pure_call(builder, call, name)? {
                    None if symbol.starts_with("llvm.") => {
                        arithmetic::translate_plainly(builder, call)
                    }
                    None => Err(unsupported!(
                        "spirvane has no SPIR-V for the built-in function {symbol}"
                    )),
                    result => Ok(result),
                }
            }
        }
    }

    fn workgroup_size(
        &self,
        builder: &mut Builder<'_, 'm>,
        call: Instruction<'m>,
    ) -> Result<Typed> {
        // VUID-WorkgroupSize-WorkgroupSize-04425
        let (action, remedy) = ("ask for its workgroup's size", "pass it in a buffer");
        stages::require(builder.stage, &[Stage::Compute], action, remedy)?;
        let [x, y, z] = self.workgroup_size.ok_or_else(|| {
            unsupported!("the workgroup's size is known only if all compute shaders have the same")
        })?;
        let out = builder.out();
        let lanes = [out.word(x)?, out.word(y)?, out.word(z)?];
        let ty = out.ty(Kind::Vector(lanes[0].ty, 3))?;
        let triple = out.constant(Opcode::ConstantComposite, ty, &ids(&lanes))?;
        select_dimension(builder, call, triple)
    }

    /// Translates a call that only computes from its arguments, or returns None if it has no
    /// special form in a shader.
    fn pure_call(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        call: Instruction<'m>,
        name: &str,
    ) -> Result<Option<Typed>> {
        if name == "spv.length"
            && let Some(distance) = idioms::distance(builder, call)?
        {
            return Ok(Some(distance));
        }
        if look_up(&DERIVATIVES, name).is_some() {
            let (action, remedy) = ("take a derivative", "take it in the pixel shader");
            stages::require(builder.stage, &[Stage::Pixel, Stage::Compute], action, remedy)?;
            self.derivative_users.extend(call.function());
        }
        let arguments = builder.operands(call.arguments())?;
        let ty = builder.select.type_of(call.value())?;
        if !has_long_vector(call) {
            return self.compute(builder, name, flags_of(call), ty, &arguments);
        }
        let result =
            long_vectors::map_lanes(builder, name, ty, &arguments, |builder, ty, lanes| match self
                .compute(
                builder,
                name,
                Flags::default(),
                ty,
                lanes,
            )? {
                Some(result) => Ok(result),
                None => builder.select.computation(name, ty, lanes),
            });
        result.map(Some)
    }

    /// Emits the intrinsic `name` on arguments that are scalars or vectors of 2 to 4 lanes. Returns
    /// None if it has no special form in a shader.
    fn compute(
        &self,
        builder: &mut Builder,
        name: &str,
        flags: Flags,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Option<Typed>> {
        let out = builder.out();
        if let Some(result) = self.math.intrinsic(out, name, flags, arguments)? {
            return Ok(Some(result));
        }
        // LLVM's i1 is an integer, but SPIR-V's instructions on integers do not take a bool.
        let is_bool = |ty: Id| out.lane_kind(ty) == Kind::Bool;
        let has_bool = is_bool(ty) || arguments.iter().any(|it| is_bool(it.ty));
        let result = match (name, arguments) {
            (_, &[number, default]) if name.contains("__spirv_SpecConstant") => {
                out.specialization_constant(ty, number, default)
            }
            _ if has_bool => return Ok(None),
            ("ctpop", &[x]) => integer::on_words(out, Opcode::BitCount, x),
            ("bitreverse", &[x]) => integer::on_words(out, Opcode::BitReverse, x),
            ("bswap", &[x]) => builder.select.swap_bytes(x),
            ("fptosi.sat" | "fptoui.sat", &[x]) => {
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
            _ => match (look_up(&EXTENDED, name), look_up(&DERIVATIVES, name), arguments) {
                (Some(op), ..) => glsl::call(out, op, ty, arguments),
                (_, Some(opcode), &[x]) => derivative(out, opcode, x),
                _ => return Ok(None),
            },
        };
        result.map(Some)
    }
}

fn workgroup_barrier(builder: &mut Builder) -> Result {
    // VUID-StandaloneSpirv-None-04637
    let action = "wait for its workgroup, as it has none";
    stages::require(builder.stage, &[Stage::Compute], action, "use a fence")?;
    let out = builder.out();
    let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let (group, semantics) =
        (out.word(Scope::Workgroup as u32)?.id, out.word(semantics.bits())?.id);
    out.statement(Opcode::ControlBarrier, &[group, group, semantics])
}

/// Translates a call of one of the [`INPUTS`].
fn read_input<'m>(
    builder: &mut Builder<'_, 'm>,
    globals: &mut Globals<'m>,
    call: Instruction<'m>,
    built_in: BuiltIn,
) -> Result<Typed> {
    let word = builder.out().word_type()?;
    if call.arguments().next().is_none() {
        return globals.load_built_in(builder, built_in, word);
    }
    let ty = builder.out().ty(Kind::Vector(word, 3))?;
    let triple = globals.load_built_in(builder, built_in, ty)?;
    select_dimension(builder, call, triple)
}

/// Returns the lane of `triple` that a call's argument asks for, in the width of the call's result.
fn select_dimension<'m>(
    builder: &mut Builder<'_, 'm>,
    call: Instruction<'m>,
    triple: Typed,
) -> Result<Typed> {
    let (dimension, ty) = (call.operand(0), builder.select.type_of(call.value())?);
    let (word, bits) = (builder.out().word_type()?, builder.out().bits(ty));
    let lane = match dimension.word() {
        Some(lane @ 0..3) => builder.out().extract(triple, &[lane])?,
        Some(_) => return Err(invalid!("a dimension is 0, 1 or 2")),
        None => {
            let index = builder.operand(dimension)?;
            builder.out().op(Opcode::VectorExtractDynamic, word, &[triple.id, index.id])?
        }
    };
    builder.out().resize(lane, bits, false)
}

/// Translates the calls that clang puts around the initializer of a static local, to run it once.
/// Each invocation has its own guard byte, so no lock is needed.
fn guard<'m>(
    builder: &mut Builder<'_, 'm>,
    pointers: &mut Pointers<'_, 'm>,
    call: Instruction<'m>,
    name: &str,
) -> Result<Option<Typed>> {
    let flag = pointers.get(builder, call.operand(0))?;
    let access = Access::new(builder.module, builder.module.integer_type(8), 0, false);
    if name.ends_with("release") {
        let byte = builder.select.ty(access.goal.ty)?;
        let one = builder.out().number(byte, 1)?;
        return access::write(builder, &flag, access, one).map(|()| None);
    }
    let (state, ty) =
        (access::read(builder, &flag, access)?, builder.select.type_of(call.value())?);
    let is_first = builder.out().test_number(Opcode::IEqual, state, 0)?;
    builder.out().bool_to_number(is_first, ty, 1).map(Some)
}

/// Emits a derivative. `OpDPdx` and its kin take only floats of 32 bits, so others are converted.
fn derivative(out: &mut TypedBuilder, opcode: Opcode, x: Typed) -> Result<Typed> {
    let single = out.with_lanes_of(x.ty, Kind::Float(32))?;
    if single == x.ty {
        return out.op(opcode, single, &[x.id]);
    }
    let converted = out.op(Opcode::FConvert, single, &[x.id])?;
    let result = out.op(opcode, single, &[converted.id])?;
    out.op(Opcode::FConvert, x.ty, &[result.id])
}

/// Translates an `llvm.spv.resource.` intrinsic whose result is neither a pointer nor a handle.
fn use_resource<'m>(
    builder: &mut Builder<'_, 'm>,
    pointers: &mut Pointers<'_, 'm>,
    call: Instruction<'m>,
) -> Result<Option<Typed>> {
    let name = intrinsic_name(call).unwrap_or_default().trim_start_matches("resource.");
    if name == "nonuniformindex" {
        let index = builder.operand(call.operand(0))?;
        // The result is the index itself, as a copy. Both are decorated `NonUniform`.
        let copy = builder.out().op(Opcode::CopyObject, index.ty, &[index.id])?;
        builder.mark_non_uniform(index)?;
        builder.mark_non_uniform(copy)?;
        return Ok(Some(copy));
    }
    let handle = pointers.handle(builder, call.operand(0))?;
    let arguments = builder.operands(call.arguments().skip(1))?;
    let coordinate = arguments.first().map(|&it| builder.def(it));
    handle.for_chosen(builder, |builder, handle| {
        let texel = Address { coordinate, ..handle.clone() };
        match (name, &arguments[..]) {
            ("updatecounter", &[step]) => {
                resources::update_counter(builder, handle, step).map(Some)
            }
            ("getdimensions.x", []) => resources::length(builder, handle).map(Some),
            ("load.typedbuffer", [_]) => {
                let ty = builder.select.ty(call.value().ty())?;
                texels::read(builder, &texel, ty).map(Some)
            }
            ("store.typedbuffer", &[_, value]) => {
                texels::write(builder, &texel, value).map(|()| None)
            }
            _ => Err(unsupported!(
                "spirvane has no SPIR-V for the intrinsic llvm.spv.resource.{name}"
            )),
        }
    })
}
