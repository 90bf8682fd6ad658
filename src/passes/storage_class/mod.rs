//! `map-memref-spirv-storage-class`: numeric memory spaces become storage classes.

mod mapper;
mod numbering;

use mapper::Mapper;
use numbering::ClientApi;

use super::{MapStorageClassOptions, Pass, declared_target};
use crate::mlir::{Attribute, AttributeExt, Context, Failure, Op, Printed, Value, ops};
use crate::spirv::{StorageClass, Target};

/// The class that the memory space `number` has on `target`.
pub fn class_of_number(target: &Target, number: i64) -> Option<StorageClass> {
    ClientApi::of(target)?.class(number)
}

pub struct MapStorageClass(ClientApi);

impl Pass for MapStorageClass {
    type Options = MapStorageClassOptions;

    fn new(Self::Options { client_api }: Self::Options) -> Result<Self, String> {
        // Upstream's spelling, which users' tests may match.
        let invalid = |_| format!("Invalid clienAPI: {client_api}; use vulkan or opencl");
        client_api.parse().map(Self).map_err(invalid)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let api = declared_target(context, root).and_then(|target| ClientApi::of(&target));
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
            if let Some(limit) = mapper.limit {
                return Err(op.fail(format_args!("a type or attribute is refused because {limit}")));
            }
        }

        if mapper.left_some
            && let Some(op) = root.find_innermost(|op| unmapped_space(&mut mapper, op).is_some())
            && let Some(space) = unmapped_space(&mut mapper, op)
        {
            return Err(op.fail(format_args!(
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

/// Whether the own attributes of the op of this name may hold a type.
fn may_name_a_type(name: &str) -> bool {
    let dialect = name.split_once('.').map(|(dialect, _)| dialect);
    name == ops::memref::GLOBAL
        || !matches!(
            dialect,
            Some("affine" | "arith" | "cf" | "math" | "memref" | "scf" | "vector")
        )
}

/// A memory space with no storage class, among the types that `op` itself mentions.
fn unmapped_space<'c>(mapper: &mut Mapper<'_, 'c>, op: Op<'c>) -> Option<Attribute<'c>> {
    let entry = op.blocks().next().filter(|_| op.is_function());
    let parameters = entry.into_iter().flat_map(|block| block.arguments());
    op.value_types()
        .chain(parameters.map(Value::ty))
        .chain(op.named_attributes(true).filter_map(|(_, value)| value.to_type()))
        .find_map(|ty| mapper.map_type(ty).unmapped)
}
