# The Python package. BUILD_FOLDER/python holds it as links, for use through PYTHONPATH. The
# component `wheel`, which a plain install leaves out, is what tools/python/backend.py packs.

file(GLOB glue_sources CONFIGURE_DEPENDS tools/python/*.c)
add_library(vliw_glue MODULE ${glue_sources})
target_include_directories(vliw_glue PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(vliw_glue PRIVATE -fno-plt)
target_link_libraries(vliw_glue PRIVATE libvliw)

set(package ${PROJECT_BINARY_DIR}/python/vliwkit)
file(GLOB package_files CONFIGURE_DEPENDS tools/python/vliwkit/*.py tools/python/vliwkit/py.typed)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(path IN LISTS package_files ITEMS ../../libvliw.so.1 ../../libvliw_glue.so)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
add_custom_target(python_package DEPENDS vliw libvliw vliw_glue)

# pip puts scripts/ in the bin/ of its prefix, and data/ beside that, wherever the package goes. The
# command and the library each look for the importer from where they are, so each gets a copy.
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(FILES ${package_files} DESTINATION vliwkit ${in_wheel})
install(TARGETS libvliw vliw_glue LIBRARY DESTINATION vliwkit ${in_wheel} NAMELINK_SKIP
        PUBLIC_HEADER DESTINATION vliwkit ${in_wheel})
install(TARGETS vliw DESTINATION scripts ${in_wheel})
if(TARGET vliw-import)
  foreach(folder vliwkit data/libexec/vliwkit)
    install(TARGETS vliw-import DESTINATION ${folder} ${in_wheel})
    install(DIRECTORY ${PROJECT_BINARY_DIR}/libc DESTINATION ${folder} ${in_wheel})
  endforeach()
endif()
