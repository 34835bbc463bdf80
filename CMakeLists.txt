cmake_minimum_required(VERSION 3.18)
project(vliwkit VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "VLIW/SIMD simulator and scheduler toolkit")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" VLIW_TOP_LEVEL)
option(VLIW_TESTS "Build the tests (needs cmocka and Python)" OFF)
option(VLIW_WERROR "Treat warnings as errors" OFF)
option(VLIW_FUZZ "Add the coverage that guides tests/fuzz (needs Clang and VLIW_SANITIZE)" OFF)
set(VLIW_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(VLIW_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
add_compile_definitions(VLIW_VERSION="${PROJECT_VERSION}")
# Under -std=c11, Linux shows POSIX only on request. On macOS and the BSDs, asking hides the rest.
if(NOT APPLE AND NOT CMAKE_SYSTEM_NAME MATCHES "BSD|DragonFly")
  add_compile_definitions(_XOPEN_SOURCE=700)
endif()
# Test builds keep their assertions. All but the optimized one, which is also benchmarked, validate
# the IR after every pass.
if(VLIW_TESTS)
  foreach(config RELEASE RELWITHDEBINFO MINSIZEREL)
    string(REPLACE "-DNDEBUG" "" CMAKE_C_FLAGS_${config} "${CMAKE_C_FLAGS_${config}}")
  endforeach()
endif()
set(validate_ir VLIW_VALIDATE_IR=$<AND:$<BOOL:${VLIW_TESTS}>,$<NOT:$<CONFIG:Release>>>)
set_source_files_properties(sched/ir/validate.c PROPERTIES COMPILE_DEFINITIONS ${validate_ir})
if(VLIW_WERROR)
  add_compile_options(-Werror)
endif()
if(VLIW_SANITIZE)
  add_compile_options(-fsanitize=${VLIW_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${VLIW_SANITIZE})
  add_compile_definitions(VLIW_SEPARATE_BLOCKS)
endif()
if(VLIW_FUZZ)
  # Tracing every comparison would slow the schedulers several times over.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
endif()

include(tools/cmake/dependencies.cmake)
include(tools/cmake/embed.cmake)

# The library's insides, which the tests reach too.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS sim/*.c sched/*.c)
list(FILTER library_sources EXCLUDE REGEX "/sched/api/[^/]*$")
vliw_embed(bundled_source bundled_files kernels/* configs/*)
vliw_embed(web_source web_files sched/web/*)
add_library(vliw_core STATIC ${library_sources} ${bundled_source} ${web_source})
target_include_directories(vliw_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vliw_core PUBLIC ${VLIW_LIBRARY_DEPENDENCIES})

# The C API. Its one header is all that the command and other programs see.
file(GLOB api_sources CONFIGURE_DEPENDS sched/api/*.c)
add_library(vliw_api OBJECT ${api_sources})
target_link_libraries(vliw_api PRIVATE vliw_core)
target_include_directories(vliw_api INTERFACE ${PROJECT_SOURCE_DIR}/sched/public)

# libvliw, which exports what vliw.h declares and nothing else.
add_library(libvliw SHARED)
add_library(vliwkit::vliw ALIAS libvliw)
set_target_properties(libvliw PROPERTIES OUTPUT_NAME vliw EXPORT_NAME vliw SOVERSION 1
                      PUBLIC_HEADER sched/public/vliw.h)
target_include_directories(libvliw INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/sched/public>)
target_link_libraries(libvliw PRIVATE vliw_api)
if(APPLE)
  target_link_options(libvliw PRIVATE LINKER:-exported_symbol,_vliw_*)
elseif(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  target_link_options(libvliw PRIVATE
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/sched/api/exports.map)
endif()

# The command. It holds its own copy of the library, so that it starts quickly from anywhere.
file(GLOB command_sources CONFIGURE_DEPENDS tools/cli/*.c)
add_executable(vliw ${command_sources})
target_include_directories(vliw PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(vliw PRIVATE vliw_api ${VLIW_TOOL_DEPENDENCIES})

include(tools/cmake/importer.cmake)

if(VLIW_TOP_LEVEL)
  include(tools/cmake/install.cmake)
  include(tools/cmake/python.cmake)
endif()

if(VLIW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
