# Builds and installs the program and the plugin, by running cargo:
#   cmake -S cmake -B build && cmake --build build && cmake --install build
cmake_minimum_required(VERSION 3.20)
project(Spirvane LANGUAGES CXX)
include(GNUInstallDirs)

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
set(SPIRVANE_MLIR_PREFIX "$ENV{MLIR_SYS_220_PREFIX}" CACHE PATH
    "The prefix of MLIR 22; if empty, llvm-config-22 or llvm-config on PATH tells")
set(SPIRVANE_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

set(prefix "${SPIRVANE_MLIR_PREFIX}")
if(NOT prefix AND MLIR_DIR)
  get_filename_component(prefix "${MLIR_DIR}/../../.." ABSOLUTE)
endif()
set(with_prefix "${CMAKE_COMMAND}" -E env)
if(prefix)
  list(APPEND with_prefix "MLIR_SYS_220_PREFIX=${prefix}")
endif()

execute_process(
  COMMAND ${with_prefix} "${root}/.cargo/llvm/bin/llvm-config" --prefix
  OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
  ERROR_VARIABLE problem RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${problem}")
endif()
message(STATUS "Using MLIR in ${found}")

find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT CARGO)
  message(FATAL_ERROR "spirvane needs Rust: run scripts/setup, or see https://rustup.rs")
endif()

set(program "${SPIRVANE_CARGO_TARGET_DIR}/release/spirvane")
set(plugin "${SPIRVANE_CARGO_TARGET_DIR}/release/libspirvane${CMAKE_SHARED_LIBRARY_SUFFIX}")
add_custom_target(spirvane ALL
  COMMAND ${with_prefix} "${CARGO}" build --release --locked
          --target-dir "${SPIRVANE_CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${root}"
  USES_TERMINAL VERBATIM)

install(PROGRAMS "${program}" TYPE BIN)
install(FILES "${plugin}" TYPE LIB)
