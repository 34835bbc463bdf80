# A user's project. It finds an installed vliwkit, or fetches the one at REPOSITORY.
cmake_minimum_required(VERSION 3.18)
project(user LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(vliwkit GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(vliwkit)
else()
  find_package(vliwkit 0.1 REQUIRED)
endif()

add_executable(example example.c)
target_link_libraries(example PRIVATE vliwkit::vliw)
