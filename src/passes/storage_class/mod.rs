//! `map-memref-spirv-storage-class`: replaces numeric memory spaces with SPIR-V storage classes.
//!
//! A memref's memory space is a number whose meaning depends on the client API, while a SPIR-V
//! pointer needs a storage class. For Vulkan:
//!
//! ```text
//! memref<8xf32>      =>   memref<8xf32, #spirv.storage_class<StorageBuffer>>
//! memref<8xf32, 3>   =>   memref<8xf32, #spirv.storage_class<Workgroup>>
//! ```
//!
//! No op is rebuilt. One walk changes the types of values and the attributes of ops in place.
//! [`numbering`] has the tables, and [`mapper`] finds the memrefs inside other types and
//! attributes.

mod mapper;
mod numbering;

use mapper::Mapper;
use numbering::ClientApi;

use super::pass::{MapStorageClassOptions, Pass};
use crate::Error;
use crate::mlir::{Attribute, AttributeExt, Context, Failure, Op, Printed, Root, Value, ops};
use crate::spirv::{StorageClass, Target};

/// Returns the storage class that the memory space `number` stands for on `target`.
pub fn class_of_number(target: &Target, number: i64) -> Option<StorageClass> {
    ClientApi::of(target)?.class(number)
}

/// The pass. It holds the `client-api` option, which applies unless the module declares a target
/// whose capabilities imply an API.
pub struct MapStorageClass(ClientApi);

impl Pass for MapStorageClass {
    type Options = MapStorageClassOptions;

    fn new(Self::Options { client_api }: Self::Options) -> Result<Self, Error> {
        // The misspelling is upstream's, and users' tests may match it.
        let invalid = |_| invalid!("Invalid clienAPI: {client_api}; use vulkan or opencl");
        client_api.parse().map(Self).map_err(invalid)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure> {
        let root = root.into_op();
        let api = context.declared_target(root).and_then(|target| ClientApi::of(&target));
        let api = api.unwrap_or(self.0);
        let mut mapper = Mapper::new(context, api);
        for op in root.walk() {
            let arguments = op.blocks().flat_map(|block| block.arguments());
            for value in op.results().chain(arguments) {
                value.set_type(mapper.map_type(value.ty()).new);
            }
            op.map_attributes(may_name_a_type(op.name()), |attribute| {
                mapper.map_attribute(attribute)
            });
            if let Some(limit) = mapper.exceeded_limit {
                return Err(op.fail(over_limit!("a type or attribute is refused because {limit}")));
            }
        }

        // The search for the op to blame is a second walk, so it is made only after a failure.
        if mapper.has_unmapped_space
            && let Some(op) = root.find_innermost(|op| unmapped_space(&mut mapper, op).is_some())
            && let Some(space) = unmapped_space(&mut mapper, op)
        {
            return Err(op.fail(unsupported!(
                "'{}' op failed to legalize memory space {}: use a #spirv.storage_class, or one of \
                 the numbers that {api} has ({})",
                op.name(),
                space.text(),
                api.numbers(),
            )));
        }
        Ok(())
    }
}

/// Whether an inherent attribute of the op called `name` may hold a type. Reading an op's
/// attributes is slow, and the most common dialects have no such attribute.
fn may_name_a_type(name: &str) -> bool {
    let dialect = name.split_once('.').map(|(dialect, _)| dialect);
    name == ops::memref::GLOBAL
        || !matches!(
            dialect,
            Some("affine" | "arith" | "cf" | "math" | "memref" | "scf" | "vector")
        )
}

/// Returns a memory space that has no storage class, among the types that `op` itself mentions.
fn unmapped_space<'c>(mapper: &mut Mapper<'_, 'c>, op: Op<'c>) -> Option<Attribute<'c>> {
    let entry = op.blocks().next().filter(|_| op.is_function());
    let parameters = entry.into_iter().flat_map(|block| block.arguments());
    op.value_types()
        .chain(parameters.map(Value::ty))
        .chain(op.named_attributes(true).filter_map(|(_, value)| value.to_type()))
        .find_map(|ty| mapper.map_type(ty).unmapped)
}
