include(GNUInstallDirs)

install(TARGETS irscope)
install(FILES ${PROJECT_SOURCE_DIR}/README.md linux/copyright TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
if(NOT LINUX)
    return()
endif()

set(share ${CMAKE_INSTALL_DATADIR})
install(FILES linux/irscope.desktop DESTINATION ${share}/applications)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/irscope.svg DESTINATION ${share}/icons/hicolor/scalable/apps)
install(FILES linux/irscope.xml DESTINATION ${share}/mime/packages)
install(FILES linux/local.irscope.irscope.metainfo.xml DESTINATION ${share}/metainfo)
install(FILES linux/irscope.bash DESTINATION ${share}/bash-completion/completions RENAME irscope)

# Debian wants these two compressed as hard as can be, and without a time stamp.
function(irscope_install_compressed name destination)
    set(compressed ${CMAKE_CURRENT_BINARY_DIR}/${name}.gz)
    add_custom_command(OUTPUT ${compressed} DEPENDS linux/${name}
        COMMAND gzip -9nc ${CMAKE_CURRENT_SOURCE_DIR}/linux/${name} > ${compressed})
    add_custom_target(compressed_${name} DEPENDS ${compressed})
    add_dependencies(irscope compressed_${name})
    install(FILES ${compressed} DESTINATION ${destination})
endfunction()
irscope_install_compressed(irscope.1 ${CMAKE_INSTALL_MANDIR}/man1)
irscope_install_compressed(changelog ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "irscope maintainers <maintainers@irscope.example>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "inspector, differ and converter for ML compilers' graphs")
set(CPACK_PACKAGE_DESCRIPTION "Opens the files of TVM, ONNX, Marvell, TOSA and MindSpore TBE without their
toolchains. Draws, upgrades, converts, runs and compares their graphs.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What Qt loads only at run time.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-dejavu-core")
include(CPack)
