# Each unit/test_*.c is a cmocka program. Each e2e/test_*.py drives the built command.

vliw_require(cmocka cmocka.h cmocka libcmocka-dev)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(harness STATIC ${support_sources})
target_link_libraries(harness PUBLIC vliw_tools vliw::cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE harness)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS end_to_end_tests)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME e2e_${name} COMMAND Python3::Interpreter -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(e2e_${name} PROPERTIES ENVIRONMENT "VLIW=$<TARGET_FILE:vliw>")
endforeach()
