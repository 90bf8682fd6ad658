# Sourced by the test scripts: each way to use spirvane from outside the checkout.

lowers_example() {
    "$@" "$root/examples/scale.mlir" -map-memref-spirv-storage-class -convert-memref-to-spirv \
        --mlir-timing 2>&1 | grep -e SpirvaneMemRefToSPIRV -e 'spirv.Load' | wc -l | grep -qx 2
}

# Installs into $1/prefix, and builds a downstream project on it. Other arguments go to cmake.
test_cmake() {
    local work=$1
    rm -rf "$work"
    cmake -S "$root/cmake" -B "$work/build" -DSPIRVANE_CARGO_TARGET_DIR="$target" "${@:2}" >/dev/null
    cmake --build "$work/build" --parallel 2 >/dev/null
    cmake --install "$work/build" --prefix "$work/prefix"
    lowers_example "$work/prefix/bin/spirvane" opt
    cmake -S "$root/test/hosts/cmake" -B "$work/my-opt" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
    cmake --build "$work/my-opt" >/dev/null
    lowers_example "$work/my-opt/my-opt"
}

# Its library is built with other features, so it has a cargo folder of its own.
pip_with_cargo() {
    CARGO_TARGET_DIR=$target/python "$1" -m pip "${@:2}" --quiet --disable-pip-version-check >&2
}

# Lists each Python host's interpreter and package in `python_hosts`.
need_python_hosts() {
    local iree=$target/tools/iree-python conda=$target/tools/mlir-python
    need_packages python3-venv
    if ! "$iree/bin/python" -c 'import iree.compiler, pytest, vulkan' 2>/dev/null; then
        say "installing with pip, into $iree: iree-base-compiler"
        python3 -m venv "$iree"
        "$iree/bin/pip" install --quiet iree-base-compiler==3.14.0 -r "$root/test/python/requirements.txt"
    fi
    python_hosts=("$iree/bin/python" iree.compiler)
    if ! "$conda/bin/python" -c 'import mlir, pytest, vulkan' 2>/dev/null; then
        if ! have micromamba; then
            [[ ${CI:-} != true ]] || die "CI needs micromamba, to install mlir-python-bindings"
            skipped+=("the Python tests in conda-forge's mlir-python-bindings, as there is no micromamba")
            return
        fi
        conda_install mlir-python mlir-python-bindings=19.1.7 pip
        "$conda/bin/python" -m pip install --quiet -r "$root/test/python/requirements.txt"
    fi
    python_hosts+=("$conda/bin/python" mlir)
}

# Installs $3 for the interpreter $1, and runs pytest from another folder on the bindings $2.
test_python() {
    pip_with_cargo "$1" install --force-reinstall --no-deps "$3"
    local drivers
    mapfile -t drivers < <(compgen -G "$target/tools/lavapipe/share/vulkan/icd.d/lvp_icd*.json" ||
        compgen -G "/usr/share/vulkan/icd.d/lvp_icd*.json")
    (cd "$target" && SPIRVANE_HOST=$2 PATH=$target/tools/spirv/bin:$PATH PYTHONDONTWRITEBYTECODE=1 \
        XDG_RUNTIME_DIR=$target VK_ICD_FILENAMES=${drivers[0]} \
        "$1" -m pytest --quiet -p no:cacheprovider "$root/test/python")
}

test_wheel() {
    need_python_hosts
    rm -rf "$target/wheel"
    pip_with_cargo "${python_hosts[0]}" wheel --no-deps --wheel-dir "$target/wheel" "$root"
    set -- "${python_hosts[@]}"
    while (($#)); do
        test_python "$1" "$2" "$target"/wheel/*.whl
        shift 2
    done
}
