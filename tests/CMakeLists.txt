find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(IRSCOPE_SHARED_DIR "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
    "Folder that holds corpus/, formats/ and tools/; the corpus tests skip without it")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(irscope_test_support STATIC ${support_sources})
irscope_target_defaults(irscope_test_support)
target_link_libraries(irscope_test_support PUBLIC irscope_model Qt6::Test)
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=thread")
    # Only Qt calls it, so the linker would leave it in the library.
    target_sources(irscope_test_support INTERFACE support/thread_sanitizer.cpp)
endif()

# Each tst_*.cpp is one program, which links its own layer and those below it, and no other.
function(irscope_add_tests layer)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/tst_*.cpp)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        irscope_target_defaults(${name})
        set_target_properties(${name} PROPERTIES AUTOMOC ON)
        target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>) # quick to build
        target_link_libraries(${name} PRIVATE irscope_${layer} irscope_test_support)
        if(first)
            target_precompile_headers(${name} REUSE_FROM ${first})
        else()
            target_precompile_headers(${name} PRIVATE <QTest>)
            set(first ${name})
        endif()
        if(layer STREQUAL app)
            add_dependencies(${name} irscope)
        endif()
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT QT_QPA_PLATFORM=offscreen)
    endforeach()
endfunction()

set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
    "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\";SHARED_DIR=\"${IRSCOPE_SHARED_DIR}\";PYTHON=\"${Python3_EXECUTABLE}\"")

irscope_add_tests(model)
irscope_add_tests(views)
irscope_add_tests(app)

add_custom_target(benchmarks DEPENDS irscope)
file(GLOB drivers CONFIGURE_DEPENDS benchmarks/*_driver.cpp)
foreach(source IN LISTS drivers)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    irscope_target_defaults(${name})
    target_link_libraries(${name} PRIVATE irscope_app irscope_test_support)
    add_dependencies(benchmarks ${name})
endforeach()

# Compiled everywhere, so that it cannot rot, but linked only where libFuzzer is.
add_library(fuzzer_objects OBJECT fuzz/fuzzer.cpp)
irscope_target_defaults(fuzzer_objects)
target_link_libraries(fuzzer_objects PUBLIC irscope_test_support)
if(IRSCOPE_FUZZ)
    add_executable(fuzzer)
    target_link_libraries(fuzzer PRIVATE fuzzer_objects)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
