<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.irscope.irscope</id>
  <name>irscope</name>
  <summary>Inspect, compare and convert the graphs that ML compilers serialize</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Opens the files of TVM, ONNX, Marvell, TOSA and MindSpore TBE without their toolchains, and draws their graphs with
      attributes and version. It upgrades models to the newest TVM, imports TOSA as MLIR, exports to ONNX, Marvell and TBE,
      checks that the result computes the same, compares two graphs and writes reports. What cannot be converted faithfully is refused, with the reason.
    </p>
  </description>
  <launchable type="desktop-id">irscope.desktop</launchable>
  <provides>
    <binary>irscope</binary>
    <mediatype>application/x-tosa</mediatype>
    <mediatype>application/x-onnx</mediatype>
    <mediatype>text/x-mlir</mediatype>
    <mediatype>text/x-tvm-relay</mediatype>
    <mediatype>application/x-tvm-ir+json</mediatype>
    <mediatype>application/x-tvm-graph+json</mediatype>
    <mediatype>application/x-tvm-params</mediatype>
    <mediatype>application/x-mindspore-tbe+json</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
