irscope_add_layer(irscope_app <QFuture> <QWidget>)
set_target_properties(irscope_app PROPERTIES AUTOMOC ON)
target_link_libraries(irscope_app PUBLIC irscope_views)
irscope_embed(irscope_app help/* samples/*)

add_executable(irscope main.cpp $<$<CONFIG:Release>:allocation.cpp>) # a sanitizer brings its own allocator
irscope_target_defaults(irscope)
target_compile_definitions(irscope PRIVATE IRSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(irscope PRIVATE irscope_app)
set_target_properties(irscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
