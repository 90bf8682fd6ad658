//! A downstream program: it lowers the memrefs in its standard input, with its own pass manager.

use spirvane::melior;

use melior::dialect::DialectRegistry;
use melior::ir::Module;
use melior::pass::{PassManager, transform};
use melior::{Context, utility};
use spirvane::pass::{ClientApi, MapStorageClass, MemRefToSpirv};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dialects = DialectRegistry::new();
    utility::register_all_dialects(&dialects);
    let context = Context::new_with_registry(&dialects, true);
    let text = std::io::read_to_string(std::io::stdin())?;
    let mut module = Module::parse(&context, &text).ok_or("the input is not MLIR")?;

    let passes = PassManager::new(&context);
    passes.add_pass(MapStorageClass::default().client_api(ClientApi::Vulkan).build());
    passes.add_pass(MemRefToSpirv::default().bool_num_bits(8).build());
    passes.add_pass(transform::create_cse());
    passes.run(&mut module)?;
    println!("{}", module.as_operation());
    Ok(())
}
