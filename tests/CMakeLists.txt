find_package(Qt6 REQUIRED COMPONENTS Test)
set(Python3_ROOT_DIR /usr) # that of packages.txt, rather than the first on the PATH
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(IRSCOPE_SHARED_DIR "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
    "Folder that holds corpus/, formats/ and tools/; the corpus tests skip without it")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(irscope_test_support STATIC ${support_sources})
irscope_target_defaults(irscope_test_support)
target_compile_options(irscope_test_support PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
target_link_libraries(irscope_test_support PUBLIC irscope_model Qt6::Test)
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=thread")
    # Only Qt calls it, so the linker would leave it in the library.
    target_sources(irscope_test_support INTERFACE support/thread_sanitizer.cpp)
endif()

# One program of the folders' suites. Each tst_*.cpp is a suite, which CTest runs in a process of its own.
function(irscope_add_tests layer)
    set(program ${layer}_tests)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    add_executable(${program} ${sources})
    irscope_target_defaults(${program})
    irscope_unite_folders(${program})
    set_target_properties(${program} PROPERTIES AUTOMOC ON)
    target_compile_options(${program} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>) # quick to build
    target_link_libraries(${program} PRIVATE irscope_${layer} irscope_test_support)
    target_precompile_headers(${program} PRIVATE <QTest>)
    list(FILTER sources INCLUDE REGEX "/tst_[^/]*$")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_test(NAME ${name} COMMAND ${program} ${name})
        set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT QT_QPA_PLATFORM=offscreen)
    endforeach()
endfunction()

set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
    "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\";SHARED_DIR=\"${IRSCOPE_SHARED_DIR}\";PYTHON=\"${Python3_EXECUTABLE}\"")

irscope_add_tests(model model)
irscope_add_tests(app views app)
add_dependencies(app_tests irscope)

# These two are built on request only. The lint parses them, so that they cannot rot.
add_custom_target(benchmarks DEPENDS irscope)
file(GLOB drivers CONFIGURE_DEPENDS benchmarks/*_driver.cpp)
foreach(source IN LISTS drivers)
    cmake_path(GET source STEM name)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    irscope_target_defaults(${name})
    target_link_libraries(${name} PRIVATE irscope_app irscope_test_support)
    add_dependencies(benchmarks ${name})
endforeach()

add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
irscope_target_defaults(fuzzer)
target_link_libraries(fuzzer PRIVATE irscope_test_support)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
