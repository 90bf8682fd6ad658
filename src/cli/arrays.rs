//! Reads and writes NumPy's `.npy` and `.npz` files, which hold the arguments and results of
//! `spirvane run`.
//!
//! An array is converted to little-endian, row-major order as it is read, as kernels expect.

use std::io::{Cursor, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, NpyHeader, Order, WriterBuilder};
use spirvane::runtime::{Array, Device, Dtype};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::files;

/// The letter for each type in a `.npy` header, as the `f` in `<f4`. NumPy saves
/// `ml_dtypes.bfloat16` as two bytes of no type.
#[rustfmt::skip]
const KINDS: [(Dtype, char); 15] = [
    (Dtype::Bool, 'b'), (Dtype::Int8, 'i'), (Dtype::Int16, 'i'), (Dtype::Int32, 'i'), (Dtype::Int64, 'i'),
    (Dtype::UInt8, 'u'), (Dtype::UInt16, 'u'), (Dtype::UInt32, 'u'), (Dtype::UInt64, 'u'),
    (Dtype::Float16, 'f'), (Dtype::Float32, 'f'), (Dtype::Float64, 'f'), (Dtype::BFloat16, 'V'),
    (Dtype::Complex64, 'c'), (Dtype::Complex128, 'c'),
];

/// Reads the arrays in a file. From an archive it takes `in0`, `in1` and so on, or if there is no
/// `in0`, all arrays in order.
pub fn read(device: &Device, path: &Path) -> Result<Vec<Array>> {
    let bytes = files::read(path)?;
    // A `.npz` is a zip archive, and those start with these letters.
    let arrays = if bytes.starts_with(b"PK") {
        read_archive(device, &bytes)
    } else {
        read_one(device, &bytes).map(|it| vec![it])
    };
    arrays.with_context(|| format!("cannot read {} as NumPy saves arrays", path.display()))
}

fn read_archive(device: &Device, bytes: &[u8]) -> Result<Vec<Array>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut names = Vec::from_iter(archive.file_names().map(String::from));
    let inputs = Vec::from_iter(
        (0..).map(|number| format!("in{number}.npy")).take_while(|it| names.contains(it)),
    );
    if !inputs.is_empty() {
        names = inputs;
    }
    let mut read = |name: &str| {
        let mut bytes = Vec::new();
        archive.by_name(name)?.read_to_end(&mut bytes)?;
        read_one(device, &bytes)
    };
    names.iter().map(|name| read(name).with_context(|| format!("its {name}"))).collect()
}

fn read_one(device: &Device, mut bytes: &[u8]) -> Result<Array> {
    let header = NpyHeader::from_reader(&mut bytes)?;
    let DType::Plain(ty) = header.dtype() else { bail!("it has records rather than numbers") };
    let name = ty.to_string();
    let found = KINDS.iter().find(|(dtype, kind)| name[1..] == format!("{kind}{}", dtype.size()));
    let &(dtype, kind) =
        found.with_context(|| format!("its type {name} is no number that a kernel takes"))?;
    let shape = Vec::from_iter(header.shape().iter().map(|&size| size as usize));
    let size = shape.iter().try_fold(dtype.size(), |all, &size| all.checked_mul(size));
    ensure!(
        size == Some(bytes.len()),
        "its shape is {shape:?} of {dtype}, but it has {} bytes of data",
        bytes.len()
    );

    let mut data = match header.order() {
        Order::C => bytes.to_vec(),
        Order::Fortran => in_row_major_order(bytes, &shape, dtype.size()),
    };
    // The data is big-endian. The two parts of a complex number are swapped separately.
    if name.starts_with('>') {
        data.chunks_mut(dtype.size() / if kind == 'c' { 2 } else { 1 }).for_each(<[u8]>::reverse);
    }
    Ok(device.array_of_bytes(dtype, &data, &shape)?)
}

/// Converts an array from column-major (Fortran) order. Its elements have `size` bytes each.
fn in_row_major_order(bytes: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    let element = |number: usize| {
        let (at, _) = shape
            .iter()
            .rfold((0, number), |(at, rest), &size| (at * size + rest % size, rest / size));
        &bytes[at * size..][..size]
    };
    (0..bytes.len() / size).flat_map(element).copied().collect()
}

/// Returns the bytes to write to `path`: one array if the name ends in `.npy`, and otherwise an
/// archive of `out0`, `out1` and so on.
pub fn encode(path: &Path, arrays: &[Array]) -> Result<Vec<u8>> {
    if path.extension().is_some_and(|it| it == "npy") {
        let [array] = arrays else {
            bail!(
                "a .npy file holds one array, and there are {} results; name a .npz",
                arrays.len()
            )
        };
        return encode_one(array);
    }
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (number, array) in arrays.iter().enumerate() {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(true);
        archive.start_file(format!("out{number}.npy"), options)?;
        archive.write_all(&encode_one(array)?)?;
    }
    Ok(archive.finish()?.into_inner())
}

fn encode_one(array: &Array) -> Result<Vec<u8>> {
    let (array, mut file) = (array.without_bfloat16()?, Vec::new());
    let (dtype, kind) =
        KINDS.into_iter().find(|it| it.0 == array.dtype()).context("NumPy has no such type")?;
    let ty = DType::Plain(
        format!("{}{kind}{}", if dtype.size() == 1 { '|' } else { '<' }, dtype.size()).parse()?,
    );
    let shape = Vec::from_iter(array.shape().into_iter().map(|size| size as u64));
    npyz::WriteOptions::new_header_only()
        .dtype(ty)
        .shape(&shape)
        .writer(&mut file)
        .write_header_only()?;
    file.extend(array.to_bytes()?);
    Ok(file)
}
