#pragma once

// What the reader and the creator share. Only they include it, since nlohmann/json is slow to compile.

#include "model/formats/tbe/kernel_hash.h"

#include <nlohmann/json.hpp>

namespace irscope::tbe {

using Json = nlohmann::json;

/// The eight fields that every tensor has, with the only values seen.
inline const Json& descriptorConstants()
{
    static const Json constants = Json::parse(R"({"L1_addr_offset": 0, "L1_fusion_type": -1, "L1_workspace_size": -1,
        "addr_type": 0, "split_index": 0, "slice_offset": [], "total_shape": [], "valid_shape": []})");
    return constants;
}

/// Null if `object` is no object or lacks the key.
inline const Json& member(const Json& object, const char* key)
{
    static const Json null;
    const auto found = object.find(key);
    return found == object.end() ? null : *found;
}

inline void eraseKeys(Json& object, std::initializer_list<const char*> keys)
{
    if (!object.is_object())
        return;
    for (const char* key : keys)
        object.erase(key);
}

/// Visits each descriptor of a list, whose dynamic slots are lists of their own.
template <typename List, typename Visit>
void forEachDescriptor(List& list, const Visit& visit)
{
    if (!list.is_array())
        return;
    for (auto& slot : list) {
        if (!slot.is_array()) {
            visit(slot);
            continue;
        }
        for (auto& descriptor : slot)
            visit(descriptor);
    }
}

/// The text whose hash is in the name of a bare kernel.
inline std::string hashInput(const Json& kernel, HashRule rule)
{
    Json soc = member(kernel, "SocInfo");
    if (rule == HashRule::Legacy) {
        Json info = member(kernel, "op_info");
        eraseKeys(info, {"Type", "full_name", "gen_model", "graph_id", "kernel_name"});
        eraseKeys(soc, {"socVersion"});
        return info.dump() + soc.dump();
    }
    Json entries = member(kernel, "op_list");
    for (Json& entry : entries) {
        eraseKeys(entry, {"name", "ori_name", "pattern", "op_name"});
        if (rule != HashRule::A)
            eraseKeys(entry, {"output_data_desc"});
        for (const char* key : {"input_desc", "output_desc"}) {
            if (entry.contains(key))
                forEachDescriptor(entry[key], [](Json& descriptor) { eraseKeys(descriptor, {"name"}); });
        }
    }
    eraseKeys(soc, {"op_debug_dir", "kernel_meta_temp_dir"});
    return rule == HashRule::C ? entries.dump() + soc.dump() : entries.dump();
}

} // namespace irscope::tbe
