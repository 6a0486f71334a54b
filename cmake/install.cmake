# The library, its headers and its CMake package, with the executable or, in a wheel, the module.

include(CMakePackageConfigHelpers)

if(SKBUILD)
  install(TARGETS _core DESTINATION .)
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../pyarrow")
  set_target_properties(laketile PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../../pyarrow")
  # A wheel carries the small libraries, and takes Arrow from pyarrow. Fetched ones are linked in.
  foreach(library fmt::fmt roaring::roaring Snappy::snappy)
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
      install(IMPORTED_RUNTIME_ARTIFACTS ${library})
    endif()
  endforeach()
else()
  install(TARGETS laketile_main)
  set_target_properties(laketile_main PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  set_target_properties(laketile PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "${pyarrow_dir}")
  # Before 1.0, each minor version may change the binary interface.
  set_target_properties(laketile PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/laketile")
install(TARGETS laketile EXPORT laketile FILE_SET HEADERS)
install(EXPORT laketile NAMESPACE laketile:: FILE laketile-targets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(laketile-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/laketile-config.cmake "${PROJECT_BINARY_DIR}/laketile-config-version.cmake"
  DESTINATION "${package_dir}")
