irscope_add_layer(irscope_model)
target_link_libraries(irscope_model PUBLIC Qt6::Core PRIVATE simdjson::simdjson)
irscope_embed(irscope_model formats/*.json operators/*.json tvm/*.json)
