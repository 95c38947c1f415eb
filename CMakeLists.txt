cmake_minimum_required(VERSION 3.25)
project(irscope VERSION 0.1.0 LANGUAGES CXX
    DESCRIPTION "Inspector, differ and converter for the graphs that ML compilers serialize")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

option(IRSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(IRSCOPE_FUZZ "Instrument the model for libFuzzer" OFF)
option(BUILD_TESTING "Build the tests" ON)
set(IRSCOPE_NO_UNITY "^$" CACHE STRING "Regular expression for the folders to compile file by file, while you work on them")

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui Svg Widgets)
find_package(simdjson REQUIRED)

function(irscope_target_defaults target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target} PRIVATE QT_NO_FOREACH QT_DISABLE_DEPRECATED_BEFORE=0x060400)
    if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
        target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
    endif()
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${IRSCOPE_WERROR})
endfunction()

# No benchmark spends its time in these, and -O1 builds them in two thirds of the time.
set(cold_folders "^(app|views$|views/(batch|compare|panels|report)|model/(catalog|document|registry))")
string(APPEND cold_folders "|^model/formats/(marvell|tbe|tvm/relax|tvm/relay)")
# At -O2, GCC vectorizes no loop of unknown length.
set(kernel_folders "^model/(program/ops|verify)$")

# Most of a file's time goes into the templates that its neighbours use too. So the private names of a folder's files
# must differ.
function(irscope_unite_folders target)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        if(NOT folder MATCHES "${IRSCOPE_NO_UNITY}")
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        endif()
        # On the unit, since a file with options of its own would be left out of it.
        set(unit ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx)
        if(folder MATCHES "${cold_folders}")
            set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
        elseif(folder MATCHES "${kernel_folders}")
            set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-ftree-vectorize>)
        endif()
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # GCC takes a private type for a header's when its file is included in a unit.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# A layer is one static library of everything in its folder, so a new format needs no build edit.
function(irscope_add_layer target)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    add_library(${target} STATIC ${sources})
    irscope_target_defaults(${target})
    irscope_unite_folders(${target})
    target_compile_definitions(${target} PRIVATE QT_NO_CAST_FROM_ASCII QT_NO_CAST_TO_ASCII)
    target_precompile_headers(${target} PRIVATE
        <QDir> <QHash> <QJsonArray> <QJsonDocument> <QJsonObject> <QLocale> <QMap> <QRegularExpression> <QSet>
        <QStringList> <QtEndian> <algorithm> <cmath> <deque> <functional> <future> <map> <memory> <set> <span> ${ARGN})
endfunction()

function(irscope_embed target)
    set(folder ${PROJECT_SOURCE_DIR}/resources)
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
    qt_add_resources(${target} ${target}_data PREFIX / BASE ${folder} FILES ${files})
endfunction()

add_subdirectory(model)
add_subdirectory(views)
add_subdirectory(app)
add_subdirectory(packaging)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
