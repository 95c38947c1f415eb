irscope_add_layer(irscope_views <QPainter> <QWidget>)
set_target_properties(irscope_views PROPERTIES AUTOMOC ON)
target_link_libraries(irscope_views PUBLIC irscope_model Qt6::Widgets PRIVATE Qt6::Svg)
irscope_embed(irscope_views icons/*.svg report/*)
