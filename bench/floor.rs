//! floor CREATED ERASED: the seconds that it takes to make and to erase so many ops through the
//! C API, and to do nothing else. No rewrite that uses only that API can be faster.

#![allow(unsafe_code)]

use std::time::Instant;

use anyhow::{Context, Result};
use melior::StringRef;
use mlir_sys::*;
// It links MLIR.
use spirvane as _;

fn main() -> Result<()> {
    let counts: Vec<usize> =
        std::env::args().skip(1).map(|it| it.parse()).collect::<Result<_, _>>()?;
    let [created, erased] = counts.try_into().ok().context("usage: floor CREATED ERASED")?;
    // SAFETY: the context and the block last until the process ends, and no op has a user.
    unsafe {
        let context = mlirContextCreateWithThreading(false);
        mlirDialectHandleLoadDialect(mlirGetDialectHandle__spirv__(), context);
        let (location, word) = (mlirLocationUnknownGet(context), mlirIntegerTypeGet(context, 32));
        let block = mlirBlockCreate(1, &word, &location);
        let operands = [mlirBlockGetArgument(block, 0); 2];
        let append = || {
            let mut state = mlirOperationStateGet(StringRef::new("spirv.IAdd").to_raw(), location);
            mlirOperationStateAddOperands(&mut state, 2, operands.as_ptr());
            mlirOperationStateAddResults(&mut state, 1, &word);
            let op = mlirOperationCreate(&mut state);
            mlirBlockAppendOwnedOperation(block, op);
            op
        };
        let old = Vec::from_iter((0..erased).map(|_| append()));

        let (start, mut made) = (Instant::now(), 0);
        for (op, done) in old.into_iter().zip(1..) {
            while made < created * done / erased {
                append();
                made += 1;
            }
            mlirOperationDestroy(op);
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
