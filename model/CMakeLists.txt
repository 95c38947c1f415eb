irscope_add_layer(irscope_model)
target_link_libraries(irscope_model PUBLIC Qt6::Core PRIVATE simdjson::simdjson)
find_package(nlohmann_json 3.11 REQUIRED)
target_link_libraries(irscope_model PRIVATE nlohmann_json::nlohmann_json)
irscope_embed(irscope_model formats/*.json mlir/*.json onnx/*.json operators/*.json tbe/*.json tosa/* tvm/*.json)

find_package(LibArchive REQUIRED)
target_link_libraries(irscope_model PRIVATE LibArchive::LibArchive)

# Its own CMake package would ask for OpenCL's headers, which nothing here needs.
find_library(DNNL_LIBRARY dnnl REQUIRED)
target_link_libraries(irscope_model PRIVATE ${DNNL_LIBRARY})

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
target_link_libraries(irscope_model PRIVATE onnx)

find_package(FlatBuffers REQUIRED)
target_link_libraries(irscope_model PRIVATE flatbuffers::flatbuffers)

if(IRSCOPE_FUZZ)
    target_compile_options(irscope_model PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
endif()
