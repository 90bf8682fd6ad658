//! What building a program needs to know of its device and its options.
//!
//! A program is compiled for one device, which the runtime describes as a Vulkan profile. The
//! kernel compiler reads its target from that. The limits that decide how a kernel is launched are
//! read here.

use serde_json::Value as Json;

use crate::Error;
use crate::kernel::{CompileOptions, Compiler, is_matrix_op};
use crate::mlir::{Op, Printed, Type};

/// The compilers for a device, and its limits.
pub struct Settings {
    compiler: Compiler,
    /// The compiler for a kernel that uses a matrix shape or type that the device does not support.
    /// Its target has no cooperative matrices, so they are emulated.
    without_matrices: Compiler,
    /// The types of A, B and C, such as `16x8xf16`, in each cooperative matrix product that the
    /// device supports.
    matrix_products: Vec<[String; 3]>,
    /// The device's `maxStorageBufferRange`, above which a buffer is passed by address. It is
    /// `None` if the device lacks `bufferDeviceAddress`.
    pub max_range: Option<u64>,
    /// The most invocations in a workgroup: along each axis, and in all.
    max_workgroup: ([u32; 3], u64),
    /// Whether every kernel checks its accesses. Assertions are always checked.
    pub checks: bool,
}

impl Settings {
    /// Reads a `profile` as the runtime writes one. It replaces the target of `options`.
    pub fn new(options: &CompileOptions, profile: &str, checks: bool) -> Result<Self, Error> {
        let options = options.clone().push_scalars(true);
        // The optimiser trusts promises of alignment and drops unused loads, which would hide
        // faults.
        let options = if checks { options.opt_level(0) } else { options };
        let mut json: Json = serde_json::from_str(profile).map_err(|error| invalid!("{error}"))?;
        let device = json["capabilities"]["device"].clone();
        let (features, properties) = (&device["features"]["all"], &device["properties"]["all"]);
        // From here on, `json` is the profile without cooperative matrices.
        json.pointer_mut("/capabilities/device/features/all/cooperativeMatrix").map(Json::take);
        Ok(Self {
            compiler: Compiler::for_profile(&options, profile)?,
            without_matrices: Compiler::for_profile(&options, &json.to_string())?,
            matrix_products: serde_json::from_value(properties["matrixProducts"].clone())
                .unwrap_or_default(),
            max_range: properties["limits"]["maxStorageBufferRange"]
                .as_u64()
                .filter(|_| features["bufferDeviceAddress"] == true),
            max_workgroup: (
                serde_json::from_value(properties["limits"]["maxComputeWorkGroupSize"].clone())
                    .unwrap_or_default(),
                properties["limits"]["maxComputeWorkGroupInvocations"].as_u64().unwrap_or(0),
            ),
            checks,
        })
    }

    /// Returns whether the device allows a workgroup of this size.
    pub fn takes_workgroup(&self, size: [u32; 3]) -> bool {
        let (each, all) = self.max_workgroup;
        size.iter().zip(each).all(|(size, most)| (1..=most).contains(size))
            && size.map(u64::from).iter().product::<u64>() <= all
    }

    /// Returns the compiler for the kernel in `module`.
    pub fn compiler_for(&self, module: Op) -> &Compiler {
        if self.takes_matrices(module) { &self.compiler } else { &self.without_matrices }
    }

    /// Returns whether the device has each product and each type of matrix in `module`.
    fn takes_matrices(&self, module: Op) -> bool {
        // This splits `!gpu.mma_matrix<16x16xf16, "AOp">` into `16x16xf16` and the position of A.
        let parts = |ty: Type| {
            let text = ty.text();
            let (shape, role) = text.strip_prefix("!gpu.mma_matrix<")?.split_once(", \"")?;
            Some((shape.to_owned(), "ABC".find(role.get(..1)?)?))
        };
        module.walk().filter(|&op| is_matrix_op(op)).all(|op| {
            let matrices = Vec::from_iter(op.value_types().filter_map(parts));
            self.matrix_products
                .iter()
                .any(|product| matrices.iter().all(|(shape, role)| product[*role] == *shape))
        })
    }
}
