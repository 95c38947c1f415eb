#include "model/catalog/catalog.h"

#include "model/catalog/related_files.h"
#include "model/formats/marvell/marvell_export.h"
#include "model/formats/marvell/region_document.h"
#include "model/formats/tbe/kernel_document.h"
#include "model/formats/tbe/tbe_export.h"
#include "model/formats/tosa/tosa_document.h"
#include "model/formats/tosa/tosa_import.h"
#include "model/formats/tvm/executor/executor_document.h"
#include "model/formats/tvm/executor/params_document.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"

#include <algorithm>

namespace irscope {

const std::vector<Format>& formats()
{
    // The first that recognises a file reads it, so those that need not parse it come first.
    static const std::vector<Format> all{
        tvmParamsFormat(), tosaFormat(), tvmIrFormat(), tbeFormat(), marvellFormat(), tvmByocFormat(), tvmGraphFormat(),
    };
    return all;
}

const std::vector<const Conversion*>& conversions()
{
    static const std::vector<const Conversion*> all{
        &tvmUpgrade(),
        &marvellExport(),
        &tosaImport(),
        &tbeExport(),
    };
    return all;
}

const Conversion* findConversion(const QString& id)
{
    const auto found = std::ranges::find(conversions(), id, &Conversion::id);
    return found == conversions().end() ? nullptr : *found;
}

DocumentPtr readDocument(const std::shared_ptr<const Source>& source, Progress& progress)
{
    for (const Format& format : formats()) {
        if (format.recognises(*source))
            return format.read(source, progress);
    }
    throw UnknownFormat(describeUnreadable(*source));
}

} // namespace irscope
