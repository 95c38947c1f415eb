#include "model/formats/tvm/relax/relax_operators.h"

#include "model/formats/tvm/lift/lift_module.h"
#include "model/formats/tvm/relax/liftings.h"

namespace irscope {
namespace relax {
namespace {

/// What is not arithmetic on tensors. Where the reason has a %1, the first operand is the callee.
void addOpaqueOperators(Column& column)
{
    static constexpr std::pair<const char*, const char*> kReasons[]{
        {"call_tir call_tir_inplace call_tir_with_grad dist.call_tir_local_view vm.call_tir_dyn",
         "it calls the TIR kernel %1"},
        {"call_dps_packed call_pure_packed call_inplace_packed call_builtin_with_ctx",
         "it calls the external function %1"},
        {"call_py_func", "it calls the Python function %1"},
        {"make_closure invoke_closure invoke_pure_closure", "the closure %1 is made at run time"},
        {"print assert_op", "it has a side effect"},
        {"builtin.alloc_tensor memory.alloc_storage memory.alloc_tensor memory.kill_storage memory.kill_tensor "
         "memory.view vm.alloc_storage vm.alloc_tensor vm.kill_object null_value",
         "it manages memory"},
        {"inspect.tensor_byte_offset inspect.tensor_dtype_bits inspect.tensor_dtype_code inspect.tensor_dtype_lanes "
         "inspect.tensor_elem_offset inspect.tensor_ndim inspect.tensor_shape_i inspect.tensor_stride_i",
         "it reads how a tensor lies in memory"},
        {"ccl.allgather ccl.allreduce ccl.broadcast_from_worker0 ccl.scatter_from_worker0 dist.annotate_sharding "
         "dist.redistribute dist.redistribute_replica_to_shard",
         "it needs several workers"}};
    for (const auto& entry : kReasons) {
        column.add(entry.first, [reason = QString::fromLatin1(entry.second)](const RecordCall& c) -> Lifted {
            throw Unsupported(reason.contains(u'%') ? reason.arg(printable(elided(c.view().name(c.argument(0)), 100)))
                                                    : reason);
        });
    }
}

} // namespace
} // namespace relax

void addRelaxLiftings(OperatorRegistry& registry)
{
    using namespace relax;
    Column column({registry, kTvmLiftingColumn});
    for (const auto add : {addArithmeticLiftings, addReductionLiftings, addShapeLiftings, addIndexingLiftings,
                           addLayerLiftings, addOpaqueOperators})
        add(column);
}

} // namespace irscope
