# Finds the libraries, and names the Debian package of any that is missing.

function(vliw_require name header library package)
  find_path(VLIW_${name}_INCLUDE ${header})
  find_library(VLIW_${name}_LIBRARY ${library})
  if(NOT VLIW_${name}_INCLUDE OR NOT VLIW_${name}_LIBRARY)
    message(FATAL_ERROR "${name} was not found. Install ${package}, or run tools/quickstart.")
  endif()
  add_library(vliw::${name} UNKNOWN IMPORTED)
  set_target_properties(vliw::${name} PROPERTIES
    IMPORTED_LOCATION ${VLIW_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${VLIW_${name}_INCLUDE})
endfunction()

find_package(Threads REQUIRED)
vliw_require(yaml yaml.h yaml libyaml-dev)
vliw_require(yajl yajl/yajl_parse.h yajl libyajl-dev)
vliw_require(cgraph graphviz/cgraph.h cgraph libgraphviz-dev)
vliw_require(cadical ccadical.h cadical libcadical-dev)
vliw_require(zlib zlib.h z zlib1g-dev)
vliw_require(lzma lzma.h lzma liblzma-dev)
vliw_require(edit histedit.h edit libedit-dev)

# CaDiCaL is a static C++ library, so it needs the C++ runtime after it.
if(APPLE OR CMAKE_SYSTEM_NAME MATCHES "FreeBSD|OpenBSD")
  set_property(TARGET vliw::cadical PROPERTY INTERFACE_LINK_LIBRARIES c++ m)
else()
  set_property(TARGET vliw::cadical PROPERTY INTERFACE_LINK_LIBRARIES stdc++ m)
endif()

set(VLIW_LIBRARY_DEPENDENCIES
    vliw::yaml vliw::yajl vliw::cgraph vliw::cadical vliw::zlib vliw::lzma Threads::Threads m)
set(VLIW_TOOL_DEPENDENCIES vliw::edit)
