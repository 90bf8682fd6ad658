# Describes the MLIR that the plugin and the library are for, from MLIR_DIR and LLVM_DIR:
#
#   host                 its prefix, or its build tree
#   host_release         its major version
#   host_includes, host_definitions, host_libraries
#
# Their package files are read as text. find_package would need every library and tool that they
# list, and distributions put those in packages that a plugin has no use for.

# The value that a package file gives a variable.
function(read_setting result folder project name)
  file(STRINGS "${folder}/${project}Config.cmake" line REGEX "^set\\(${name} " LIMIT_COUNT 1 ENCODING UTF-8)
  string(REGEX REPLACE "^set\\(${name} +\"?([^\"]*)\"?\\).*" "\\1" value "${line}")
  string(REPLACE "\\;" ";" value "${value}")
  get_filename_component(prefix "${folder}" REALPATH)
  get_filename_component(prefix "${prefix}/../../.." ABSOLUTE)
  string(REPLACE "\${${project}_INSTALL_PREFIX}" "${prefix}" value "${value}")
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

if(NOT LLVM_DIR)
  set(LLVM_DIR "${MLIR_DIR}/../llvm")
endif()
foreach(project MLIR LLVM)
  if(NOT EXISTS "${${project}_DIR}/${project}Config.cmake")
    message(FATAL_ERROR "${project}_DIR is ${${project}_DIR}, which has no ${project}Config.cmake")
  endif()
  read_setting(includes "${${project}_DIR}" ${project} ${project}_INCLUDE_DIRS)
  list(APPEND host_includes ${includes})
  get_filename_component(${project}_libraries "${${project}_DIR}" REALPATH)
  get_filename_component(${project}_libraries "${${project}_libraries}/../.." ABSOLUTE)
endforeach()
get_filename_component(host "${MLIR_libraries}" DIRECTORY)

read_setting(host_release "${LLVM_DIR}" LLVM LLVM_VERSION_MAJOR)
if(host_release LESS 19)
  message(FATAL_ERROR "spirvane needs a host of MLIR 19 or later, not ${host_release}")
endif()

# The layout of some of LLVM's classes depends on these.
read_setting(host_definitions "${LLVM_DIR}" LLVM LLVM_DEFINITIONS)
separate_arguments(host_definitions)
read_setting(has_assertions "${LLVM_DIR}" LLVM LLVM_ENABLE_ASSERTIONS)
if(NOT has_assertions)
  list(APPEND host_definitions -DNDEBUG)
endif()

# mlir-opt does not have the C API in it, so the plugin brings that.
find_library(host_libraries NAMES libMLIRCAPIIR.a MLIRCAPIIR MLIR-C
             PATHS "${MLIR_libraries}" NO_DEFAULT_PATH NO_CACHE)
if(NOT host_libraries)
  message(FATAL_ERROR "${MLIR_libraries} has no C API; build or install the target MLIRCAPIIR")
endif()

# All else must be the host's own copy. A program that is linked statically exports it.
if(SPIRVANE_MLIR_OPT)
  execute_process(COMMAND ldd "${SPIRVANE_MLIR_OPT}" OUTPUT_VARIABLE needed COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "=> [^\n]*/lib(MLIR|LLVM)[^/\n]* \\(0x" needed "${needed}")
  list(TRANSFORM needed REPLACE "^=> (.*) \\(0x$" "\\1")
  list(APPEND host_libraries ${needed})
else()
  foreach(project MLIR LLVM)
    # conda-forge has no link without the version.
    file(GLOB shared "${${project}_libraries}/lib${project}.so*")
    list(POP_FRONT shared first)
    list(APPEND host_libraries ${first})
  endforeach()
endif()
list(APPEND host_libraries pthread dl m)
