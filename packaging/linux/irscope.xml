<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tosa">
    <comment>TOSA graph</comment>
    <glob pattern="*.tosa"/>
    <magic><match type="string" offset="4" value="TOSA"/></magic>
  </mime-type>
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="text/x-mlir">
    <comment>MLIR text</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.mlir"/>
  </mime-type>
  <mime-type type="text/x-tvm-relay">
    <comment>Relay text</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.relay"/>
  </mime-type>
  <mime-type type="application/x-tvm-params">
    <comment>TVM weights</comment>
    <magic><match type="string" offset="0" value="\xb7\x9c\x04\x05\x4f\x8d\xe5\xf7"/></magic>
  </mime-type>
  <!-- These claim no extension, or every JSON file might become theirs. -->
  <mime-type type="application/x-tvm-ir+json">
    <comment>TVM IR</comment>
    <sub-class-of type="application/json"/>
    <magic>
      <match type="string" offset="0:256" value="&quot;type_key&quot;"/>
      <match type="string" offset="0:32" value="&quot;root_index&quot;"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-tvm-graph+json">
    <comment>TVM executor graph</comment>
    <sub-class-of type="application/json"/>
    <magic><match type="string" offset="0:4096" value="&quot;tvm_op&quot;"/></magic>
  </mime-type>
  <mime-type type="application/x-mindspore-tbe+json">
    <comment>MindSpore TBE kernel</comment>
    <sub-class-of type="application/json"/>
    <magic><match type="string" offset="0:256" value="&quot;SocInfo&quot;"/></magic>
  </mime-type>
</mime-info>
