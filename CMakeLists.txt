cmake_minimum_required(VERSION 3.25)
project(irscope VERSION 0.2.0 LANGUAGES CXX
    DESCRIPTION "Inspector, differ and converter for the graphs that ML compilers serialize")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF) # or a layer would wait for those below it

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

option(IRSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(IRSCOPE_FUZZ "Instrument the model for libFuzzer" OFF)
option(BUILD_TESTING "Build the tests" ON)
set(IRSCOPE_APART "^$" CACHE STRING "Regular expression for the folders to compile as a unit each, while you work on them")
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

# A quarter of a folder's time goes into headers and templates that its neighbours use too, so these folders share a
# unit, and the private names of their files must differ. Any other folder is a unit by itself. A row has the unit's
# name, its option in a release build, and its folders. -O1 builds in two thirds of the time, and serves where no
# benchmark spends its time. At -O2, GCC vectorizes no loop of unknown length.
set(shared_units
    "graphs     -O2               ^model/(core|registry|graph|document|layout|analysis|diff)$"
    "program    -ftree-vectorize  ^model/(program|program/ops|passes|verify)$"
    "tvm        -O2               ^model/formats/tvm/(tensor|executor|json|upgrade|lift)$"
    "relax      -O2               ^model/formats/tvm/(upgrade/ffi|to_relax)$"
    "texts      -O2               ^model/(formats/(tvm/text|tvm/timings|mlir)|containers)$"
    "onnx       -O2               ^model/formats/onnx(/export)?$"
    "liftings   -O1               ^model/(formats/(tvm/relay|tvm/relax|.*/liftings)|catalog)$"
    "exports    -O1               ^model/formats/(marvell|tbe)$"
    "canvas     -O2               ^views/(canvas|export)$"
    "views      -O1               ^views"
    "app        -O1               ^app"
    "tvm_tests  -O0               ^tests/model/tvm"
    "io_tests   -O0               ^tests/model/(containers|mlir|onnx|onnx_export|passes)$"
    "tests      -O0               ^tests/(model|views|app)")

function(irscope_unite_folders target)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} unit)
        set(option "")
        foreach(row IN LISTS shared_units)
            separate_arguments(row)
            list(REMOVE_ITEM row "")
            list(GET row 2 pattern)
            if(folder MATCHES "${pattern}")
                list(GET row 1 option)
                if(NOT folder MATCHES "${IRSCOPE_APART}")
                    list(GET row 0 unit)
                endif()
                break()
            endif()
        endforeach()
        if(NOT folder MATCHES "${IRSCOPE_NO_UNITY}")
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
        endif()
        # On the unit, since a file with options of its own would be left out of it.
        set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${unit}_cxx.cxx
            PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:${option}>")
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # GCC takes a private type for a header's when its file is included in a unit. Its garbage collector, which would
    # run every 128 MB, takes a twentieth of the time.
    target_compile_options(${target} PRIVATE
        "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;--param=ggc-min-heapsize=1048576>")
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
