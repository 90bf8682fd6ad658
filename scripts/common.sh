# Sourced by the other scripts: paths, and installing what is missing.
# Everything is said on standard error, so that a command's own output stays clean.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
export CARGO_TARGET_DIR=$target
llvm_config=$root/.cargo/llvm/bin/llvm-config
[[ ! -d $HOME/.cargo/bin ]] || PATH=$PATH:$HOME/.cargo/bin

say() { echo "spirvane: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() { [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

update_package_lists() {
    [[ -n ${has_updated:-} ]] || as_root apt-get update -qq >&2
    has_updated=true
}

# Installs those of the named Debian packages that are missing. Other systems bring their own.
need_packages() {
    have apt-get || return 0
    local package missing=()
    for package; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    say "installing with apt-get: ${missing[*]}"
    update_package_lists
    if [[ " ${missing[*]}" == *-22* ]] && ! apt-cache show libmlir-22-dev &>/dev/null; then
        add_llvm_repository
    fi
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2 </dev/null
}

# Unpacks Debian packages without installing them: unpack_packages FOLDER PACKAGE...
unpack_packages() {
    [[ ! -d $1 ]] || return 0
    say "unpacking into $1: ${*:2}"
    update_package_lists
    rm -rf "$1.partial"
    mkdir -p "$1.partial"
    (cd "$1.partial" && apt-get download -qq "${@:2}" >&2 &&
        for package in *.deb; do dpkg --extract "$package" . && rm "$package" || exit; done) &&
        mv "$1.partial" "$1"
}

add_llvm_repository() {
    local codename key=/usr/share/keyrings/apt.llvm.org.asc
    codename=$(. /etc/os-release && echo "${UBUNTU_CODENAME:-$VERSION_CODENAME}")
    say "this release has no MLIR 22; adding the LLVM project's repository, apt.llvm.org"
    need_packages ca-certificates curl
    curl -fsSL https://apt.llvm.org/llvm-snapshot.gpg.key | as_root tee "$key" >/dev/null
    echo "deb [signed-by=$key] https://apt.llvm.org/$codename/ llvm-toolchain-$codename-22 main" |
        as_root tee /etc/apt/sources.list.d/llvm-22.list >/dev/null
    as_root apt-get update -qq >&2
}

rust_is_recent() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    found=$(cargo --version 2>/dev/null | cut -d' ' -f2) || found=0
    printf '%s\n' "$wanted" "$found" | sort -CV
}

need_rust() {
    rust_is_recent && return
    PATH=$HOME/.cargo/bin:$PATH
    export RUSTUP_TOOLCHAIN=stable
    rust_is_recent && return
    say "installing a current Rust with rustup"
    if ! have rustup; then
        need_packages ca-certificates curl
        curl -fsSL https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none >&2
    fi
    rustup toolchain install stable --no-self-update >&2
}

# Debian's packages of two releases of MLIR conflict. If the user has another, MLIR 22 is unpacked
# into a prefix of its own, whose LLVM is links to the installed one.
need_debian_mlir() {
    local unpacked=$target/tools/mlir-22 installed=/usr/lib/llvm-22 others
    need_packages llvm-22-dev llvm-22 libpolly-22-dev libclang-22-dev clang-22
    others=$(dpkg-query -W -f='${db:Status-Status} ${Package}\n' 'libmlir-[0-9]*' 2>/dev/null || true)
    if is_installed libmlir-22-dev || ! grep -v libmlir-22 <<<"$others" | grep '^installed' >/dev/null; then
        need_packages libmlir-22-dev
        return
    fi
    need_packages llvm-22-tools
    unpack_packages "$unpacked" libmlir-22 libmlir-22-dev mlir-22-tools
    if [[ ! -f $unpacked$installed/bin/llvm-config ]]; then
        cp --archive --symbolic-link --update "$installed/." "$unpacked$installed"
        # It takes the prefix from where its own file is.
        cp --remove-destination "$installed/bin/llvm-config" "$unpacked$installed/bin"
    fi
    export MLIR_SYS_220_PREFIX=$unpacked$installed TABLEGEN_220_PREFIX=$unpacked$installed
}

need_build_tools() {
    [[ $root != *' '* ]] || die "the build scripts of mlir-sys and tblgen split paths at spaces; move $root to a path with none"
    need_packages g++ libzstd-dev zlib1g-dev
    if [[ -z ${MLIR_SYS_220_PREFIX:-} ]] && have apt-get; then need_debian_mlir; fi
    "$llvm_config" --prefix >/dev/null
    need_rust
}

# Stock mlir-opt, lit and FileCheck.
need_llvm_tools() {
    need_packages python3
    [[ -n ${MLIR_SYS_220_PREFIX:-} ]] || need_packages mlir-22-tools llvm-22-tools
}

# From the project's folder, where cargo finds .cargo/config.toml.
run_cargo() { (cd "$root" && cargo "$@"); }

# Shows cargo's progress on standard error. With nothing to build, cargo's only line is "Finished",
# and that one is dropped. The scripts' pipefail keeps cargo's exit status.
build() {
    [[ -x $target/release/spirvane ]] || say "building; the first time takes a few minutes"
    run_cargo build --release --locked "$@" 2>&1 </dev/null | sed --unbuffered '1{/Finished/d}' >&2
}

# Builds $target/runner/release/examples/vulkan-run. It links no MLIR, so it runs on other machines too.
build_runner() {
    run_cargo build --release --locked --quiet --no-default-features --features runtime \
        --example vulkan-run --target-dir "$target/runner" >&2 </dev/null
}

# Installs conda-forge's packages into a folder of their own: conda_install FOLDER PACKAGE...
conda_install() {
    say "installing with micromamba, into $target/tools/$1: ${*:2}"
    micromamba create -y -q -p "$target/tools/$1" -c conda-forge "${@:2}" >&2
}

# Debian's spirv-val accepts modules that Vulkan forbids, so prefer conda-forge's.
need_spirv_tools() {
    [[ -x $target/tools/spirv/bin/spirv-val && -x $target/tools/spirv/bin/glslangValidator ]] && return
    if have micromamba; then
        conda_install spirv 'spirv-tools>=2026' glslang
    elif [[ ${CI:-} == true ]]; then
        die "CI needs micromamba, to install a current spirv-val"
    else
        need_packages spirv-tools glslang-tools
        skipped+=("validation by a current spirv-val, and upstream's tests that need one, as there is no micromamba")
    fi
}

# Debian's lavapipe miscompiles some loops and lacks cooperative matrices, so prefer conda-forge's.
need_lavapipe() {
    need_packages libvulkan1
    [[ -d $target/tools/lavapipe/share/vulkan ]] && return
    if have micromamba; then
        conda_install lavapipe 'mesa-lavapipe>=26'
    elif [[ ${CI:-} == true ]]; then
        die "CI needs micromamba, to install a current lavapipe"
    else
        need_packages mesa-vulkan-drivers
        skipped+=("the tests that need a current lavapipe, as there is no micromamba")
    fi
}

# Prints the manifest of the newest lavapipe that is installed, if any.
lavapipe() {
    compgen -G "$target/tools/lavapipe/share/vulkan/icd.d/lvp_icd*.json" ||
        compgen -G "/usr/share/vulkan/icd.d/lvp_icd*.json" || true
}

# Adds lavapipe, which runs kernels on the CPU, to the system's drivers. A GPU still comes first.
need_vulkan_driver() {
    have apt-get || return 0
    local skipped=()
    CI= need_lavapipe
    ((${#skipped[@]} == 0)) ||
        say "warning: with no micromamba, the CPU's driver is Debian's lavapipe, whose release 22 miscompiles some loops"
    [[ $(lavapipe) != "$target"/* ]] || export VK_ADD_DRIVER_FILES=$(lavapipe)${VK_ADD_DRIVER_FILES:+:$VK_ADD_DRIVER_FILES}
}

# Drivers do not check that a host enables what a module needs, but Khronos's validation layer does.
need_validation_layer() {
    local folder=$target/tools/validation
    local manifest=$folder/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json
    [[ -f $manifest ]] && return
    if have micromamba; then
        conda_install validation 'vulkan-validation-layers>=1.4'
        # The loader would look for the library only in the system's folders.
        sed -i 's|"library_path": "|&../../../lib/|' "$manifest"
    elif [[ ${CI:-} == true ]]; then
        die "CI needs micromamba, to install Vulkan's validation layer"
    else
        skipped+=("running under Vulkan's validation layer, as there is no micromamba")
    fi
}

need_numpy() {
    "$target/tools/numpy/bin/python" -c 'import numpy' 2>/dev/null && return
    need_packages python3-venv
    say "installing with pip, into $target/tools/numpy: numpy"
    python3 -m venv "$target/tools/numpy"
    "$target/tools/numpy/bin/pip" install --quiet --disable-pip-version-check 'numpy>=2.3'
}

# The release of vk.xml that the tables in the source were generated from.
need_vulkan_registry() {
    [[ -f $target/tools/registry/share/vulkan/registry/vk.xml ]] && return
    if have micromamba; then
        conda_install registry libvulkan-headers=1.4.341
    elif [[ ${CI:-} == true ]]; then
        die "CI needs micromamba, to install Vulkan's registry"
    else
        skipped+=("comparing the generated tables with vk.xml, as there is no micromamba")
    fi
}

# PoCL runs OpenCL kernels on the CPU. It reads SPIR-V by running the llvm-spirv beside it.
need_opencl() {
    [[ -f $target/tools/opencl/etc/OpenCL/vendors/pocl.icd ]] && return
    if have micromamba; then
        conda_install opencl pocl-cpu=7.1 llvm-spirv-19 ocl-icd
    elif [[ ${CI:-} == true ]]; then
        die "CI needs micromamba, to install PoCL"
    else
        skipped+=("running OpenCL kernels (test/opencl), as there is no micromamba to install PoCL")
    fi
}

report_skips() {
    local what
    for what in "${skipped[@]}"; do say "SKIPPED: $what"; done
    say "all tests that ran have passed"
}
