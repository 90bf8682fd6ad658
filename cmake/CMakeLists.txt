# Builds and installs the program, the plugin, and a static library with its header and package file:
#   cmake -S cmake -B build && cmake --build build && cmake --install build
#
# Cargo needs MLIR 22. The plugin and the library are for the MLIR in MLIR_DIR, which may be
# another release: the Rust uses only the C API, so only the shim is compiled against it.
cmake_minimum_required(VERSION 3.21)
project(Spirvane VERSION 0.1.0 LANGUAGES CXX)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
set(SPIRVANE_MLIR_PREFIX "$ENV{MLIR_SYS_220_PREFIX}" CACHE PATH
    "The prefix of MLIR 22; if empty, llvm-config-22 or llvm-config on PATH tells")
set(SPIRVANE_MLIR_OPT "" CACHE FILEPATH
    "The program that the plugin is for; if empty, any that uses MLIR_DIR's shared libraries")
set(SPIRVANE_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

set(prefix "${SPIRVANE_MLIR_PREFIX}")
if(MLIR_DIR)
  include(Host.cmake)
  # Where the host is an installed MLIR 22, cargo needs no other.
  if(NOT prefix AND host_release EQUAL 22 AND EXISTS "${host}/bin/llvm-config"
     AND EXISTS "${host}/include/mlir-c/IR.h" AND EXISTS "${host}/lib/libMLIR.so")
    set(prefix "${host}")
  endif()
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
if(NOT MLIR_DIR)
  set(MLIR_DIR "${found}/lib/cmake/mlir")
  include(Host.cmake)
endif()
message(STATUS "Building with the MLIR in ${found}, for the MLIR ${host_release} in ${host}")

find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT CARGO)
  message(FATAL_ERROR "spirvane needs Rust: run scripts/setup, or see https://rustup.rs")
endif()

set(cargo_output "${SPIRVANE_CARGO_TARGET_DIR}/release")
set(cargo_flags --release --locked --target-dir "${SPIRVANE_CARGO_TARGET_DIR}")
add_custom_target(program ALL
  COMMAND ${with_prefix} "${CARGO}" build ${cargo_flags}
  WORKING_DIRECTORY "${root}"
  USES_TERMINAL VERBATIM)
add_custom_target(rust
  COMMAND ${with_prefix} "${CARGO}" rustc ${cargo_flags}
          --lib --crate-type staticlib --no-default-features --features registry
  BYPRODUCTS "${cargo_output}/libspirvane.a"
  WORKING_DIRECTORY "${root}"
  USES_TERMINAL VERBATIM)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(SYSTEM ${host_includes})
add_compile_options(-O2 -fno-rtti -fno-exceptions ${host_definitions})
file(GLOB shim_sources CONFIGURE_DEPENDS "${root}/src/mlir/shim/*.cpp")
add_library(shim OBJECT ${shim_sources} "${root}/src/host/shim/passes.cpp")

# GNU ar can drop the symbols of Rust's objects, if it takes them for an older LLVM's bitcode.
set(library "${CMAKE_CURRENT_BINARY_DIR}/libspirvane.a")
add_custom_command(OUTPUT "${library}"
  COMMAND "${CMAKE_COMMAND}" -E copy "${cargo_output}/libspirvane.a" "${library}"
  COMMAND "${found}/bin/llvm-ar" rs "${library}" "$<TARGET_OBJECTS:shim>"
  DEPENDS rust shim "${cargo_output}/libspirvane.a" "$<TARGET_OBJECTS:shim>"
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(library ALL DEPENDS "${library}")

add_library(plugin MODULE "${root}/src/host/shim/release_check.cpp")
add_dependencies(plugin library)
set_target_properties(plugin PROPERTIES
  OUTPUT_NAME spirvane INSTALL_RPATH_USE_LINK_PATH ON LINK_DEPENDS "${library}")
target_link_libraries(plugin PRIVATE "${library}" ${host_libraries})
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: mlirGetPassPluginInfo; local: *; };")
target_link_options(plugin PRIVATE
  "LINKER:--undefined=spirvanePluginInfo,--defsym=mlirGetPassPluginInfo=spirvanePluginInfo"
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,--gc-sections,--as-needed,-z,initfirst,-z,nodelete")

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Spirvane")
configure_package_config_file(SpirvaneConfig.cmake.in SpirvaneConfig.cmake
  INSTALL_DESTINATION "${package}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(SpirvaneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(PROGRAMS "${cargo_output}/spirvane" TYPE BIN)
install(TARGETS plugin LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(FILES "${library}" TYPE LIB)
install(FILES include/spirvane.h TYPE INCLUDE)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/SpirvaneConfig.cmake"
              "${CMAKE_CURRENT_BINARY_DIR}/SpirvaneConfigVersion.cmake" DESTINATION "${package}")
