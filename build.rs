//! Does nothing unless the passes are built.

#[cfg(feature = "passes")]
mod codegen;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "passes")]
    if let Err(error) = codegen::build() {
        eprintln!("{error:#}");
        std::process::exit(1);
    }
}
