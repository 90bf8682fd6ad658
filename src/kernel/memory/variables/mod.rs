//! The SPIR-V variables that a module's memrefs are views of.
//!
//! Each kernel argument, allocation and global is the *origin* of one variable, which is an array
//! of *cells*. A variable has one type, but MLIR may use the same memory in several ways, and the
//! target may lack the element's type. So the cell is the element where that works, and otherwise
//! a 32-bit word, from which any element can be extracted:
//!
//! ```text
//! memref.alloca() : memref<8xf32>                       !spirv.array<8 x f32>
//! memref.alloca() : memref<8xi8>, without Int8          !spirv.array<2 x i32>
//! ```
//!
//! The cells are chosen for a whole [`alias`] group at once. [`survey`](mod@survey) finds what the
//! uses of each group require, and only then is any variable declared.

mod alias;
mod alignment;
mod allocation;
mod globals;
mod pointer;
mod storage;
mod survey;
mod symbols;
mod table;
mod variable;

use rustc_hash::FxHashMap;

pub use self::alignment::{address_alignment, promised_alignment, shift_alignment};
use self::allocation::declare_allocation;
pub use self::allocation::declare_local;
use self::globals::declare_global;
pub use self::storage::{Storage, choose_storage, element_count, storage_class_of};
use self::survey::Origin;
pub use self::survey::{survey, survey_storage};
pub use self::symbols::ModuleSymbols;
pub use self::table::Variables;
pub use self::variable::{CellKind, Pointer, Variable};
use super::cursor::{Cursor, Result};
use crate::kernel::facts::Facts;

/// Declares a variable for each allocation, and one for each global however often it is used.
pub fn declare_origins<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    symbols: &mut ModuleSymbols<'c>,
    facts: &mut Facts<'_, 'c>,
    origins: &[Origin<'c>],
) -> Result<()> {
    let mut declared = FxHashMap::default();
    for &Origin { op, global } in origins {
        cx.op = global.unwrap_or(op);
        let Some(global) = global else {
            declare_allocation(cx, variables, symbols, facts, op)?;
            continue;
        };
        match declared.get(&global) {
            Some(&number) => variables.add_origin(op.result(), number),
            None => {
                let number = declare_global(cx, variables, symbols, global, op.result())?;
                declared.insert(global, number);
            }
        }
    }
    Ok(())
}
