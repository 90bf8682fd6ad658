# Sourced by the test scripts: fetching and running upstream's lit tests.

three_passes='core/alloca|MemRefToSPIRV/|Transforms/layout-decoration|newer/'

# Checks out only the files that test/upstream/NAME.txt lists: fetch_tests FOLDER NAME URL TAG
fetch_tests() {
    local clone=$1/$2
    if [[ $(git -C "$clone" config spirvane.source 2>/dev/null) != "$3 $4" ]]; then
        say "fetching $4 of $3, into $clone"
        rm -rf "$clone"
        git -c advice.detachedHead=false clone --quiet --depth 1 --filter=blob:none --no-checkout \
            --branch "$4" -- "$3" "$clone" || die "cannot fetch $4 of $3"
    fi
    git -C "$clone" sparse-checkout set --no-cone --stdin <"$root/test/upstream/$2.txt"
    git -C "$clone" checkout --quiet --force HEAD
    git -C "$clone" config spirvane.source "$3 $4"
    [[ -n $(ls "$clone") ]] || die "$4 of $3 has none of the files in test/upstream/$2.txt"
}

fetch_upstream() {
    need_packages git ca-certificates
    fetch_tests "$1" llvm-project "${SPIRVANE_LLVM_URL:-https://github.com/llvm/llvm-project.git}" llvmorg-21.1.8
    fetch_tests "$1" translator \
        "${SPIRVANE_TRANSLATOR_URL:-https://github.com/KhronosGroup/SPIRV-LLVM-Translator.git}" v22.1.5
}

# Runs Khronos's tests, but for those that are known to fail: test_translator FOLDER FILTER
test_translator() {
    local failures
    failures=$(grep '^[^#]' "$root/test/upstream/translator-failures.txt" | paste -sd '|')
    "$root/scripts/lit" "$1" --param host=opt --allow-empty-runs --filter "$2" \
        --filter-out "translator/(test/)?($failures)$"
}

# Runs those in a folder that has llvm-project and translator in it.
test_upstream() {
    local lit=("$root/scripts/lit" "$1")
    "${lit[@]}" --param host=plugin --filter "$three_passes"
    lit+=(--param host=opt --allow-empty-runs)
    # Only `spirvane opt` reads the first's MLIR 19 spelling, and the others need no mlir-opt.
    "${lit[@]}" --filter "$three_passes|core/layout-decoration|core/constant|mlir/test/Target/SPIRV/"
    test_translator "$1" 'core/spirv-types|translator/'
    # docs/shaders.md says why each of these fails. The structurizer's inputs need only give valid modules.
    local pinned='structurizer/|/(firstbit(high|low)|group_memory_barrier_with_group_sync|StructuredBuffer).ll'
    pinned+='|/(cbuffer-peeled-array(-minimal)?|spec-constant|generator-magic-number).ll'
    "${lit[@]}" --filter 'core/explicit-layout|CodeGen/SPIRV/' --filter-out "$pinned"

    local PATH=$("$llvm_config" --bindir):$target/tools/spirv/bin:$PATH input inputs
    mapfile -t inputs < <(compgen -G "$1/llvm-project/llvm/test/CodeGen/SPIRV/structurizer/*.ll")
    for input in "${inputs[@]}"; do
        "$target/release/spirvane" llc -mtriple=spirv-unknown-vulkan-compute -filetype=obj "$input" -o - |
            spirv-val - || die "$input gives no valid module"
    done
    mapfile -t inputs < <(compgen -G "$1/core/constant.mlir"; compgen -G "$1/llvm-project/mlir/test/Target/SPIRV")
    ((${#inputs[@]} == 0)) || python3 "$root/test/binary/against_stock.py" \
        --ours "$target/release/spirvane" translate --stock mlir-translate "${inputs[@]}"
}

# Runs the programs in a folder of upstream's Vulkan integration tests, whose own RUN lines need its runner.
test_vulkan_programs() {
    local PATH=$("$llvm_config" --bindir):$PATH program
    for program in "$1"/*.mlir; do
        VK_ICD_FILENAMES=$(lavapipe) XDG_RUNTIME_DIR=$target "$target/release/spirvane" run "$program" |
            FileCheck "$program" || die "$program does not print what it expects"
    done
}
