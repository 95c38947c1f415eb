#include "model/registry/operator_registry.h"

#include "model/core/source.h"
#include "model/registry/operator_file.h"

#include <QDir>

namespace irscope {
namespace {

constexpr int kFirstUserPriority = 20;
const QString kNeutralColor = u"#5b6472"_s;

template <typename T>
void declare(AttributeRegistry& registry, const QStringList& columns)
{
    for (const QString& name : columns)
        registry.declareMap(name, QMetaType::fromType<T>());
}

} // namespace

std::shared_ptr<const OperatorRegistry> OperatorRegistry::create(void (*addColumns)(OperatorRegistry&),
                                                                 const QStringList& operatorFiles)
{
    using namespace column;
    auto registry = std::make_shared<OperatorRegistry>();
    declare<QString>(*registry,
                     {kDescription, kCategory, kColor, kAttributeType, kTypeRelation, kFusionPattern, kReleases});
    declare<QStringList>(*registry, {kArguments, kKeyAttributes});
    declare<QList<int>>(*registry, {kWeightOperands});
    declare<int>(*registry, {kInputCount, kSupportLevel});
    declare<bool>(*registry, {kStateful});
    declare<QString>(registry->m_categories, {kColor});

    const QDir builtIn(u":/operators"_s);
    for (const QString& name : builtIn.entryList(QDir::Files))
        registry->load(builtIn.filePath(name), kBuiltInPriority, u"built in"_s);
    addColumns(*registry);
    int priority = kFirstUserPriority;
    for (const QString& path : operatorFiles)
        registry->load(path, priority++, path);
    registry->indexKernelSpellings();
    return registry;
}

void OperatorRegistry::load(const QString& path, int defaultPriority, const QString& origin)
{
    try {
        Progress progress;
        const OperatorFile file = OperatorFile::parse(Source::fromFile(path, progress)->json(), *this);
        add(file, file.priority.value_or(defaultPriority), origin);
    } catch (const Failure& failure) {
        const Diagnostic& cause = failure.diagnostic();
        throw Failure(cause.place.isEmpty() ? path : path + u": "_s + cause.place, cause.message);
    }
}

void OperatorRegistry::add(const OperatorFile& file, int priority, const QString& origin)
{
    for (const auto& [category, color] : file.categoryColors)
        m_categories.set(m_categories.registerOrGet(category), column::kColor, color, priority, origin);
    m_kernelPrefixes = file.kernelPrefixes + m_kernelPrefixes;
    for (std::size_t position = 0; position < file.entries.size(); ++position) {
        try {
            for (const QString& name : file.entries[position].names) {
                const Index entry = registerOrGet(name);
                for (const auto& [attribute, value] : file.entries[position].cells)
                    set(entry, attribute, value, priority, origin);
            }
        } catch (const Failure& failure) {
            const Diagnostic& cause = failure.diagnostic();
            throw Failure(OperatorFile::placeOfEntry(position) + u", "_s + printable(cause.place), cause.message);
        }
    }
}

void OperatorRegistry::indexKernelSpellings()
{
    Index entry = 0;
    for (QString name : names()) {
        m_longestName = std::max(m_longestName, name.size());
        m_byKernelSpelling.insert(name.replace(u'.', u'_'), entry++);
    }
}

QString OperatorRegistry::shortKernelName(const QString& kernel) const
{
    for (const QRegularExpression& prefix : m_kernelPrefixes) {
        const qsizetype length = prefix.match(kernel).capturedLength();
        if (length > 0 && length < kernel.size())
            return kernel.mid(length);
    }
    return kernel;
}

Index OperatorRegistry::findOperatorOrKernel(const QString& name) const
{
    if (const Index own = find(name); own != kNone)
        return own;
    const QString operators = shortKernelName(name);
    if (operators.size() == name.size())
        return kNone;
    // Underscores stand inside names as well as between them, so the longest name is the best guess.
    for (qsizetype end = std::min(operators.size(), m_longestName); end > 0; --end) {
        if (end < operators.size() && operators[end] != u'_' && !operators[end].isDigit())
            continue;
        if (const Index first = m_byKernelSpelling.value(operators.left(end), kNone); first != kNone)
            return first;
    }
    return kNone;
}

QString OperatorRegistry::categoryOf(const QString& op) const
{
    return map<QString>(column::kCategory).get(findOperatorOrKernel(op), {});
}

QString OperatorRegistry::colorOfCategory(const QString& category) const
{
    return m_categories.map<QString>(column::kColor).get(category, kNeutralColor);
}

QString OperatorRegistry::colorOf(const QString& op) const
{
    const Index entry = findOperatorOrKernel(op);
    return map<QString>(column::kColor).get(entry, colorOfCategory(map<QString>(column::kCategory).get(entry, {})));
}

QString cellText(const QVariant& value)
{
    if (value.typeId() == QMetaType::QString || !value.canConvert<QVariantList>())
        return value.toString();
    QStringList items;
    for (const QVariant& item : value.value<QVariantList>())
        items << item.toString();
    return items.join(u", "_s);
}

} // namespace irscope
