"""The body of lit.cfg.py. It is a module so that lit's workers can import it."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats
import lit.llvm
from lit.TestingConfig import TestingConfig

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
RELEASE = TARGET / "release"
RUNNER = TARGET / "runner/release/examples/vulkan-run"
POCL = TARGET / "tools/opencl"
GRAMMAR = Path("/usr/include/spirv/unified1/spirv.core.grammar.json")
SPIRV_TOOLS = ["spirv-as", "spirv-dis", "spirv-link", "spirv-opt", "spirv-val"]
VALGRIND = ["valgrind", "--quiet", "--leak-check=full", "--show-leak-kinds=definite,indirect"]
VALGRIND += [f"--suppressions={ROOT}/test/support/valgrind.supp"]


class UpstreamConfig(TestingConfig):
    """A checkout's lit.local.cfg files ask about many build options. All are off."""

    def __getattr__(self, name):
        # lit itself probes for optional settings, and must find them missing.
        if not sys._getframe(1).f_code.co_filename.endswith("lit.local.cfg"):
            raise AttributeError(name)
        return ""

    def finish(self, lit_config):
        super().finish(lit_config)
        self.suffixes = Suffixes(self.suffixes)


class Suffixes(set):
    """Those files also remove suffixes that only a checkout's own configuration has."""

    remove = set.discard


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def is_old(validator):
    """Upstream's tests give it folders, which Debian's cannot read."""
    return bool(re.search(r"Tools v?20(1\d|2[0-5])\.", output_of(validator, "--version")))


def write_tools(folder, commands):
    """Scripts rather than substitutions, so that `not mlir-opt` and subprocesses find them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, command in commands.items():
        script = folder / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        script.chmod(0o755)


def configure(config, lit_config):
    llvm_bin = Path(output_of(ROOT / ".cargo/llvm/bin/llvm-config", "--bindir"))
    plugin, program = RELEASE / "libspirvane.so", RELEASE / "spirvane"
    plugin = Path(lit_config.params.get("plugin", plugin))
    stock = lit_config.params.get("mlir_opt", llvm_bin / "mlir-opt")
    hosts = {
        "plugin": [stock, f"--load-pass-plugin={plugin}"],
        "opt": [program, "opt"],
        "stock": [stock],
    }
    host = lit_config.params.get("host", "plugin")
    if host not in hosts:
        lit_config.fatal(f"host must be one of: {', '.join(hosts)}")
    if not (plugin.exists() and program.exists()):
        lit_config.fatal("build spirvane first: cargo build --release")

    own_tests = ROOT / "test"
    tests = Path(lit_config.params.get("tests", own_tests)).resolve()
    if not tests.is_dir():
        lit_config.fatal(f"{tests} is not a folder")
    work = TARGET / "lit" / f"{host}-{hashlib.sha256(bytes(tests)).hexdigest()[:8]}"

    config.name = f"spirvane-{host}"
    config.test_format = lit.formats.ShTest()
    config.suffixes = {".mlir", ".ll", ".cl", ".spt", ".spvasm"}
    config.excludes = {"Inputs"}
    config.test_source_root = str(tests)
    config.test_exec_root = str(work)
    config.available_features.add(f"host-{host}")

    commands = {"mlir-opt": hosts[host], "stock-mlir-opt": [llvm_bin / "mlir-opt"]}
    commands["spirvane"] = [program]
    commands["mlir-translate"] = [program, "translate"]
    commands["llvm-spirv"] = [program, "llvm-spirv"]
    commands["llc"] = [program, "llc"]
    if reports := lit_config.params.get("valgrind"):
        for name in ["mlir-opt", "spirvane", "mlir-translate", "llvm-spirv", "llc"]:
            commands[name] = [*VALGRIND, f"--log-file={reports}/%p", *commands[name]]
    commands["stock-mlir-translate"] = [llvm_bin / "mlir-translate"]
    search = os.pathsep.join([str(TARGET / "tools/spirv/bin"), os.environ["PATH"]])
    for name in [*SPIRV_TOOLS, "glslangValidator"]:
        if path := shutil.which(name, path=search):
            commands[name] = [path]
    config.spirv_tools_tests = "spirv-val" in commands
    if config.spirv_tools_tests and tests != own_tests and is_old(*commands["spirv-val"]):
        lit_config.warning(
            "spirv-val is too old for upstream's tests; their uses of it are skipped"
        )
        config.spirv_tools_tests = False
    if config.spirv_tools_tests:
        config.available_features.update(["spirv-tools", "spirv-as", "spirv-dis"])

    if tests == own_tests:
        add_own_tools(config, lit_config, commands)
    else:
        add_upstream_settings(config, lit_config, llvm_bin, work)
    write_tools(work / "bin", commands)
    folders = [work / "bin", llvm_bin, config.environment["PATH"]]
    config.environment["PATH"] = os.pathsep.join(map(str, folders))


def add_own_tools(config, lit_config, commands):
    config.suffixes.add(".test")
    config.substitutions += [("%python", sys.executable), ("%root", str(ROOT))]
    config.substitutions.append(("%plugin", str(RELEASE / "libspirvane.so")))
    config.substitutions.append(("%program", str(RELEASE / "spirvane")))
    # The toolchain's own rustc needs none of rustup's variables, which lit does not pass on.
    rustc = [Path(output_of("rustc", "--print", "sysroot")) / "bin/rustc"]
    rustc += [f"--extern=spirvane={RELEASE}/libspirvane.rlib", f"-Ldependency={RELEASE}/deps"]
    config.substitutions.append(("%rustc_with_spirvane", shlex.join(map(str, rustc))))
    commands["run-shader"] = [sys.executable, ROOT / "test/support/run_shader.py"]
    commands["vulkan-run"] = [RUNNER]
    config.environment["XDG_RUNTIME_DIR"] = config.test_exec_root
    config.environment["CARGO_TARGET_DIR"] = str(TARGET)

    current = sorted(TARGET.glob("tools/lavapipe/share/vulkan/icd.d/lvp_icd*.json"))
    drivers = current or sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if drivers and RUNNER.exists():
        config.environment["VK_ICD_FILENAMES"] = os.pathsep.join(map(str, drivers))
        config.available_features.update(["lavapipe"] + ["current-lavapipe"] * bool(current))
    layers = TARGET / "tools/validation/share/vulkan/explicit_layer.d"
    if layers.exists():
        config.environment["VK_LAYER_PATH"] = str(layers)
        config.available_features.add("validation-layer")
        # The layer needs a later C++ library than the one that MLIR has loaded by then.
        config.layer_library = str(TARGET / "tools/validation/lib/libstdc++.so.6")
        config.environment["SPIRVANE_VALIDATE"] = os.environ.get("SPIRVANE_VALIDATE", "")
    if (numpy := TARGET / "tools/numpy/bin/python").exists():
        commands["numpy-python"] = [numpy]
        config.available_features.add("numpy")
    registry = TARGET / "tools/registry/share/vulkan/registry/vk.xml"
    config.substitutions.append(("%vk_xml", str(registry)))
    if registry.exists():
        config.available_features.add("vulkan-registry")
    if config.spirv_tools_tests and not is_old(*commands["spirv-val"]):
        config.available_features.add("current-spirv-tools")
    config.substitutions.append(("%spirv_grammar", str(GRAMMAR)))
    if GRAMMAR.exists():
        config.available_features.add("spirv-grammar")
    if "glslangValidator" in commands:
        config.available_features.add("glslang")
    config.substitutions.append(("%pocl", str(POCL)))
    if (POCL / "etc/OpenCL/vendors/pocl.icd").exists():
        config.available_features.add("pocl")
    tools = {"lavapipe", "current-lavapipe", "spirv-tools", "glslang", "pocl"}
    tools |= {
        "validation-layer",
        "vulkan-registry",
        "numpy",
        "spirv-grammar",
        "current-spirv-tools",
    }
    for feature in tools - config.available_features:
        report = lit_config.fatal if os.environ.get("CI") == "true" else lit_config.warning
        report(f"no {feature}: the tests that need it cannot run; scripts/test installs it")


def add_upstream_settings(config, lit_config, llvm_bin, work):
    config.__class__ = UpstreamConfig
    config.available_features.add("shell")
    config.llvm_tools_dir = str(work / "bin")
    config.llvm_src_root = str(work)
    config.python_executable = sys.executable
    config.targets = frozenset(["SPIRV"])
    config.substitutions.append(("%clang_cc1", f"{llvm_bin / 'clang'} -cc1"))
    lit.llvm.initialize(lit_config, config)
    # A checkout's own lit.cfg.py files need its build tree, so they must not start new suites.
    lit_config.config_names = []
    lit_config.site_config_names = []
