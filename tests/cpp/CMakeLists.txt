file(GLOB test_sources CONFIGURE_DEPENDS *.cc)
add_executable(laketile_tests ${test_sources})
# The library is optimized; the tests themselves build several times faster without.
target_compile_options(laketile_tests PRIVATE -O0)
target_link_libraries(laketile_tests PRIVATE
  laketile GTest::gmock_main Parquet::parquet_shared Arrow::arrow_shared fmt::fmt)
add_test(NAME laketile_tests COMMAND laketile_tests)

add_executable(laketile_faulty faulty/main.cc)
target_compile_options(laketile_faulty PRIVATE -O0)
target_link_libraries(laketile_faulty PRIVATE laketile_cli)

if(LAKETILE_BUILD_FUZZERS)
  file(GLOB fuzzer_sources CONFIGURE_DEPENDS fuzz/*.cc)
  file(GLOB parser_sources CONFIGURE_DEPENDS
    ../../src/laketile/delta/*.cc ../../src/laketile/base/*.cc ../../src/laketile/layout/outline.cc
    ../../src/laketile/expr/tokens.cc ../../src/laketile/expr/expression.cc
    ../../src/laketile/expr/type_parser.cc ../../src/laketile/sql/syntax.cc
    ../../src/laketile/sql/*_parser.cc)
  list(FILTER parser_sources EXCLUDE REGEX "/version\\.cc$")
  add_executable(laketile_fuzzer ${fuzzer_sources} ${parser_sources})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(laketile_fuzzer PRIVATE ${sanitizers} -O1 -g1
    -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/fuzz/ignored.txt)
  target_link_options(laketile_fuzzer PRIVATE ${sanitizers})
  target_include_directories(laketile_fuzzer PRIVATE ../../src)
  target_link_libraries(laketile_fuzzer PRIVATE $<TARGET_PROPERTY:laketile,LINK_LIBRARIES>)
endif()
