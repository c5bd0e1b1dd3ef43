cmake_minimum_required(VERSION 3.20)
project(harcore LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(HARCORE_WERROR "Treat warnings as errors" OFF)
option(HARCORE_NATIVE_TESTS "Build the C++ checks in tests/native" OFF)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "harcore's kernels use vector extensions: build with GCC or Clang.")
endif()

# The portable core: headers only. A fused multiply-add would change results between machines.
add_library(harcore_core INTERFACE)
target_include_directories(harcore_core INTERFACE cpp/include)
target_compile_options(harcore_core INTERFACE -ffp-contract=off -fno-math-errno)

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${HARCORE_WERROR}>:-Werror>)

find_package(Threads REQUIRED)
file(GLOB_RECURSE HARCORE_HOST_SOURCES CONFIGURE_DEPENDS cpp/host/*.cpp)
add_library(harcore_host STATIC ${HARCORE_HOST_SOURCES})
target_include_directories(harcore_host PUBLIC cpp)
target_link_libraries(harcore_host PUBLIC harcore_core Threads::Threads)

# Builds the kernels for one instruction set, with the flags that follow its name. They are always
# optimised, because the core's functions must be inlined into them.
function(harcore_add_kernels isa)
  add_library(harcore_kernels_${isa} OBJECT cpp/simd/kernels.cpp cpp/simd/feature_kernels.cpp)
  target_include_directories(harcore_kernels_${isa} PRIVATE cpp)
  target_link_libraries(harcore_kernels_${isa} PRIVATE harcore_core)
  target_compile_options(harcore_kernels_${isa} PRIVATE ${ARGN} $<$<CONFIG:Debug,>:-O1>)
  target_compile_definitions(harcore_kernels_${isa} PRIVATE
    HARCORE_TARGET=${isa} HARCORE_TARGET_HEADER="simd/isa/${isa}.hpp")
  target_sources(harcore_host PRIVATE $<TARGET_OBJECTS:harcore_kernels_${isa}>)
endfunction()

# The compiler is asked, because CMAKE_SYSTEM_PROCESSOR can name the build machine instead.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" HARCORE_X86_64)
check_cxx_symbol_exists(__aarch64__ "" HARCORE_AARCH64)

harcore_add_kernels(portable)
if(HARCORE_X86_64)
  set(avx2_flags -mavx2 -mfma -mbmi -mbmi2)
  harcore_add_kernels(avx2 ${avx2_flags})
  harcore_add_kernels(avx512 ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  target_compile_definitions(harcore_host PRIVATE HARCORE_WITH_X86_KERNELS)
elseif(HARCORE_AARCH64)
  harcore_add_kernels(neon)
  target_compile_definitions(harcore_host PRIVATE HARCORE_WITH_NEON_KERNELS)
endif()

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core NO_EXTRAS
    cpp/bindings/decision.cpp
    cpp/bindings/device.cpp
    cpp/bindings/features.cpp
    cpp/bindings/image.cpp
    cpp/bindings/model.cpp
    cpp/bindings/module.cpp
    cpp/bindings/stream.cpp
    cpp/bindings/teaching.cpp)
  target_link_libraries(_core PRIVATE harcore_host)
  install(TARGETS _core DESTINATION harcore)
  # What `harcore export` copies into firmware.
  install(DIRECTORY cpp/include cpp/device DESTINATION harcore/_sources)
endif()

if(HARCORE_NATIVE_TESTS)
  add_executable(native_checks
    tests/native/allocation_counter.cpp
    tests/native/checks.cpp
    tests/native/kernel_checks.cpp
    tests/native/knn_checks.cpp
    tests/native/numeric_checks.cpp)
  target_link_libraries(native_checks PRIVATE harcore_host)
  add_executable(stage_checks tests/native/stage_checks.cpp)
  target_link_libraries(stage_checks PRIVATE harcore_host)
  add_executable(thread_checks tests/native/thread_checks.cpp)
  target_link_libraries(thread_checks PRIVATE harcore_host)
  # Only Clang builds this one.
  add_executable(fuzz_loaders EXCLUDE_FROM_ALL tests/native/fuzz_loaders.cpp)
  target_link_libraries(fuzz_loaders PRIVATE harcore_host -fsanitize=fuzzer)
endif()
