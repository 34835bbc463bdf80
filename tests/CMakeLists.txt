# Each unit/test_*.c is a cmocka program. Each e2e/test_*.py drives the built command.

vliw_require(cmocka cmocka.h cmocka libcmocka-dev)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(harness STATIC ${support_sources})
target_link_libraries(harness PUBLIC vliw_core vliw::cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE harness)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
target_compile_definitions(test_validate PRIVATE ${validate_ir})

# The C API is tested through the shared library alone, as its users have it.
add_executable(test_api api/test_api.c)
target_link_libraries(test_api PRIVATE vliwkit::vliw vliw::cmocka Threads::Threads m)
add_test(NAME test_api COMMAND test_api)
add_executable(test_commands api/test_commands.c)
target_link_libraries(test_commands PRIVATE vliwkit::vliw vliw::cmocka)
target_compile_definitions(test_commands PRIVATE VLIW_COMMAND="$<TARGET_FILE:vliw>")
add_dependencies(test_commands vliw)
add_test(NAME test_commands COMMAND test_commands)
add_executable(api_example ../tools/examples/example.c)
target_link_libraries(api_example PRIVATE vliwkit::vliw)
add_test(NAME api_example COMMAND api_example)
set_tests_properties(api_example PROPERTIES PASS_REGULAR_EXPRESSION "9 cycles.*y = 51")

file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS end_to_end_tests)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME e2e_${name} COMMAND Python3::Interpreter -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(e2e_${name} PROPERTIES ENVIRONMENT "VLIW=$<TARGET_FILE:vliw>")
  if(name STREQUAL test_firefox)
    set_tests_properties(e2e_${name} PROPERTIES LABELS firefox)
  endif()
endforeach()

# The package is tested with Debian's Python, which sees python3-numpy and its like. Python cannot
# load a library that has a sanitizer.
find_program(VLIW_PACKAGE_PYTHON python3 HINTS /usr/bin)
file(GLOB package_tests CONFIGURE_DEPENDS python/test_*.py)
if(NOT VLIW_SANITIZE AND VLIW_TOP_LEVEL)
  set(package_path ${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  foreach(script IN LISTS package_tests)
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME python_${name} COMMAND ${VLIW_PACKAGE_PYTHON} -B -m unittest ${name}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(python_${name} PROPERTIES
                         ENVIRONMENT "VLIW=$<TARGET_FILE:vliw>;PYTHONPATH=${package_path}")
  endforeach()
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(fuzz_targets PUBLIC harness)
# Without VLIW_FUZZ the fuzzer has no coverage to guide it, but can still replay its seeds.
if(CMAKE_C_COMPILER_ID MATCHES Clang AND VLIW_SANITIZE MATCHES address)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz_seeds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run.sh ${PROJECT_BINARY_DIR})
endif()
