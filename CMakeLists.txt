cmake_minimum_required(VERSION 3.27)
project(pyacl LANGUAGES C)

option(PYACL_WERROR "Treat compiler warnings in csrc/ as errors" OFF)
option(PYACL_BINDINGS "Build the extension module; without it, csrc/ is only compiled" ON)
set(PYACL_INSTRUCTION_SETS "sse41;avx2;avx512;neon" CACHE STRING "Those to compile, where the target has them")
set(PYACL_SIMDE "" CACHE PATH "SIMDe's headers. With them the AVX-512 kernels run on AVX2, slowly, for tests")

include(CheckSymbolExists)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Every instruction set gives the same bytes only if no compiler fuses a multiply with an add.
if(NOT MSVC)
  add_compile_options(-ffp-contract=off -fno-math-errno)
  set(warnings -Wall -Wextra -Wshadow -Wvla)
elseif(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  add_compile_options(/clang:-ffp-contract=off)
  set(warnings /W4)
else()
  add_compile_options(/fp:precise /experimental:c11atomics)
  set(warnings /W3)
endif()

# Compiles sources that know nothing of Python.
function(add_kernel_library name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE csrc ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE ${warnings})
  set_target_properties(${name} PROPERTIES COMPILE_WARNING_AS_ERROR ${PYACL_WERROR})
  target_sources(kernels INTERFACE $<TARGET_OBJECTS:${name}>)
endfunction()

# Compiles the *_vector.c files against csrc/simd/<isa>.h. No other file gets the set's flags.
function(add_instruction_set isa flags msvc_flags)
  if(NOT isa IN_LIST PYACL_INSTRUCTION_SETS)
    return()
  endif()
  add_kernel_library(${isa} ${vector_sources})
  target_compile_definitions(${isa} PRIVATE ISA=${isa} ISA_HEADER="simd/${isa}.h")
  # Both shorten a source install. The kernels unroll by hand, and are as fast without -O3.
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_FLAGS_RELEASE MATCHES "-O3" AND NOT PYACL_SIMDE)
    target_compile_options(${isa} PRIVATE $<$<CONFIG:Release>:-O2>)
    if(isa MATCHES "avx")
      target_precompile_headers(${isa} PRIVATE <immintrin.h>)
    endif()
  endif()
  separate_arguments(flags)
  target_compile_options(${isa} PRIVATE "$<IF:$<C_COMPILER_ID:MSVC>,${msvc_flags},${flags}>")
  set(instruction_sets "${instruction_sets}ISA(${isa})\n" PARENT_SCOPE)
endfunction()

# ---- The kernels

add_library(kernels INTERFACE)
file(GLOB_RECURSE portable_sources CONFIGURE_DEPENDS csrc/*.c)
file(GLOB_RECURSE vector_sources CONFIGURE_DEPENDS csrc/*_vector.c)
list(REMOVE_ITEM portable_sources ${vector_sources})
add_kernel_library(portable ${portable_sources})

# A family of kernels is a pair of files, NAME_scalar.c and NAME_vector.c. csrc/dispatch.c installs each.
list(TRANSFORM vector_sources REPLACE ".*/(.*)_vector.c" "action(\\1, isa)" OUTPUT_VARIABLE families)
list(JOIN families " " families)
file(CONFIGURE OUTPUT kernel_families.h CONTENT "#define FOR_EACH_FAMILY(action, isa) ${families}\n")

# The compiler knows its target, which in a cross build is not this machine. Narrowest first.
check_symbol_exists(__x86_64__ "" target_is_x86)
check_symbol_exists(__aarch64__ "" target_is_arm)
if(target_is_x86 OR CMAKE_C_COMPILER_ARCHITECTURE_ID STREQUAL "x64")
  add_instruction_set(sse41 "-msse4.1" "")
  add_instruction_set(avx2 "-mavx2 -mf16c -mbmi -mbmi2" /arch:AVX2)
  if(PYACL_SIMDE)
    # In unrolled loops, GCC 12 lets SIMDe's temporaries share a stack slot while both are in use.
    add_instruction_set(avx512 "-mavx2 -mf16c -mbmi -mbmi2 -O1 -fno-strict-aliasing -fstack-reuse=none -Wno-psabi" "")
    target_include_directories(avx512 SYSTEM PRIVATE .ci/avx512-shim ${PYACL_SIMDE})
    target_compile_definitions(portable PRIVATE SIMULATED_AVX512)
  else()
    add_instruction_set(avx512 "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mbmi -mbmi2" /arch:AVX512)
  endif()
elseif(target_is_arm)
  add_instruction_set(neon "" "")
endif()
file(CONFIGURE OUTPUT instruction_sets.h CONTENT "${instruction_sets}")

# ---- The extension module

if(NOT PYACL_BINDINGS)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(Threads REQUIRED)

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS pyacl/*.pyx pyacl/*.pxi pyacl/*.pxd)
add_custom_command(
  OUTPUT _core.c
  COMMAND ${Python_EXECUTABLE} -m cython ${CMAKE_CURRENT_SOURCE_DIR}/pyacl/_core.pyx --output-file _core.c
  DEPENDS ${binding_sources}
  DEPENDS_EXPLICIT_ONLY # so that it need not wait for the kernels
  VERBATIM)
if(SKBUILD_SABI_VERSION)
  set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
python_add_library(_core MODULE WITH_SOABI ${stable_abi} _core.c pyacl/_threadpoolctl.c)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import numpy; print(numpy.get_include(), end='')"
  OUTPUT_VARIABLE numpy_include
  COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(_core PRIVATE csrc ${numpy_include})
target_compile_definitions(_core PRIVATE NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION)
if(WIN32 AND Python_SOABI MATCHES "^cp[0-9]+t")
  target_compile_definitions(_core PRIVATE Py_GIL_DISABLED=1) # Windows has one pyconfig.h for both kinds of Python
endif()
target_compile_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:-fno-plt>) # a small call makes dozens of calls into Python
target_link_libraries(_core PRIVATE kernels Threads::Threads $<$<BOOL:${UNIX}>:m>)
install(TARGETS _core DESTINATION pyacl)
