# Takes each library from the system, and otherwise fetches a pinned release.

find_package(Threads REQUIRED)

# Sets `source_dir`, or notes the Debian package that would do instead. That is not fatal at once,
# so that one run names everything that is missing.
function(laketile_fetch name debian_package repository tag)
  set(source_dir "" PARENT_SCOPE)
  set(folder "${CMAKE_BINARY_DIR}/downloads/${name}-${tag}")
  if(NOT EXISTS "${folder}")
    file(DOWNLOAD "https://github.com/${repository}/archive/${tag}.tar.gz"
      "${folder}.tar.gz" STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    list(GET status 0 code)
    if(NOT code EQUAL 0)
      set_property(GLOBAL APPEND PROPERTY laketile_missing_packages ${debian_package})
      return()
    endif()
    file(ARCHIVE_EXTRACT INPUT "${folder}.tar.gz" DESTINATION "${folder}")
  endif()
  file(GLOB unpacked "${folder}/*")
  set(source_dir "${unpacked}" PARENT_SCOPE)
endfunction()

function(laketile_require name minimum debian_package repository tag)
  find_package(${name} CONFIG QUIET)
  if(${name}_FOUND AND "${${name}_VERSION}" VERSION_GREATER_EQUAL minimum)
    return()
  endif()
  laketile_fetch(${name} ${debian_package} ${repository} ${tag})
  if(source_dir)
    set(BUILD_SHARED_LIBS OFF)
    add_subdirectory("${source_dir}" "${CMAKE_BINARY_DIR}/${name}" EXCLUDE_FROM_ALL SYSTEM)
  endif()
endfunction()

find_path(RAPIDJSON_INCLUDE_DIR rapidjson/document.h)
if(NOT RAPIDJSON_INCLUDE_DIR)
  # Its last release is of 2016.
  laketile_fetch(rapidjson rapidjson-dev Tencent/rapidjson 24b5e7a8b27f42fa16b96fc70aade9106cf7102f)
  set(RAPIDJSON_INCLUDE_DIR "${source_dir}/include")
endif()
add_library(rapidjson_headers INTERFACE IMPORTED)
target_include_directories(rapidjson_headers INTERFACE "${RAPIDJSON_INCLUDE_DIR}")
# That release, which Debian has, holds an error in a template that nothing uses.
target_compile_options(rapidjson_headers INTERFACE
  $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-template-body,-fdelayed-template-parsing>)

laketile_require(nlohmann_json 3.11 nlohmann-json3-dev nlohmann/json v3.12.0)
laketile_require(fmt 9.1 libfmt-dev fmtlib/fmt 12.2.0)
laketile_require(CLI11 2.1 libcli11-dev CLIUtils/CLI11 v2.7.2)
set(ENABLE_ROARING_TESTS OFF)
set(ROARING_USE_CPM OFF)
# Debian's package gives no version, and any will do.
laketile_require(roaring 0 libroaring-dev RoaringBitmap/CRoaring v4.7.0)
set(SNAPPY_BUILD_TESTS OFF)
set(SNAPPY_BUILD_BENCHMARKS OFF)
set(SNAPPY_INSTALL OFF)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
laketile_require(Snappy 1.1.9 libsnappy-dev google/snappy 1.2.2)
if(TARGET snappy)
  add_library(Snappy::snappy ALIAS snappy)
endif()
if(LAKETILE_BUILD_TESTS)
  laketile_require(GTest 1.12 libgmock-dev google/googletest v1.18.0)
endif()
get_property(missing_packages GLOBAL PROPERTY laketile_missing_packages)
if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Some libraries are neither installed nor to be downloaded. On Debian or "
    "Ubuntu, run:\n  apt-get install ${missing_packages}")
endif()

# Arrow and Parquet: the system's, or those in the pyarrow package. A wheel always uses pyarrow's,
# since a process can hold only one copy.
set(arrow_major 27)
if(NOT SKBUILD)
  find_package(Parquet ${arrow_major} CONFIG QUIET)
endif()
if(Parquet_FOUND)
  find_package(ArrowCompute ${arrow_major} CONFIG REQUIRED)
  find_package(ArrowAcero ${arrow_major} CONFIG REQUIRED)
else()
  find_package(Python 3.15 COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
      "from importlib.util import find_spec; print(find_spec('pyarrow').submodule_search_locations[0])"
    OUTPUT_VARIABLE pyarrow_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT EXISTS "${pyarrow_dir}/libparquet.so.${arrow_major}00")
    message(FATAL_ERROR "Arrow and Parquet C++ ${arrow_major} were not found. Install them, or run:\n"
      "  pip install 'pyarrow==${arrow_major}.*'")
  endif()
  set(names Arrow ArrowAcero ArrowCompute Parquet)
  set(files arrow arrow_acero arrow_compute parquet)
  foreach(name lower IN ZIP_LISTS names files)
    add_library(${name}::${lower}_shared SHARED IMPORTED)
    set_target_properties(${name}::${lower}_shared PROPERTIES
      IMPORTED_LOCATION "${pyarrow_dir}/lib${lower}.so.${arrow_major}00"
      INTERFACE_INCLUDE_DIRECTORIES "${pyarrow_dir}/include")
  endforeach()
endif()
