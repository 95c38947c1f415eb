#include "model/formats/mlir/vocabulary.h"

#include "model/core/text.h"

#include <QJsonArray>
#include <QJsonObject>

#include <set>

namespace irscope::mlir {
namespace {

struct Vocabulary {
    std::map<std::string, std::string, std::less<>> fullNames;
    std::map<std::string, Role, std::less<>> roles; ///< by a name's last part
    std::map<std::string, ResultRule, std::less<>> results;
    std::set<std::string, std::less<>> bare;
    std::set<std::string, std::less<>> separators;
};

std::vector<std::string> wordsIn(const QJsonValue& text)
{
    const QStringList words = text.toString().split(u' ');
    std::vector<std::string> all(words.size());
    std::ranges::transform(words, all.begin(), &QString::toStdString);
    return all;
}

Vocabulary loadVocabulary()
{
    Vocabulary all;
    const QJsonDocument file = jsonResource(u":/mlir/syntax.json"_s);
    const QJsonObject names = file["full_names"_L1].toObject();
    for (const QString& name : names.keys()) {
        for (const std::string& spelling : wordsIn(names[name]))
            all.fullNames.emplace(spelling, name.toStdString());
    }
    for (const auto& [key, role] : {std::pair("module"_L1, Role::Module), std::pair("function"_L1, Role::Function),
                                    std::pair("call"_L1, Role::Call), std::pair("constant"_L1, Role::Constant),
                                    std::pair("control"_L1, Role::Control), std::pair("end"_L1, Role::Terminator)}) {
        for (const std::string& word : wordsIn(file["roles"_L1][key]))
            all.roles.emplace(word, role);
    }
    using enum ResultRule;
    for (const auto& [key, rule] :
         {std::pair("last"_L1, Last), std::pair("element"_L1, Element), std::pair("index"_L1, Position),
          std::pair("boolean"_L1, Boolean), std::pair("unstated"_L1, Nothing)}) {
        for (const std::string& name : wordsIn(file["result_types"_L1][key]))
            all.results.emplace(name, rule);
    }
    for (const std::string& word : wordsIn(file["without_dialect"_L1]))
        all.bare.insert(word);
    for (const std::string& word : wordsIn(file["separators"_L1]))
        all.separators.insert(word);
    return all;
}

const Vocabulary& vocabulary()
{
    static const Vocabulary all = loadVocabulary();
    return all;
}

} // namespace

OperationFacts factsOf(std::string_view spelling)
{
    const Vocabulary& all = vocabulary();
    OperationFacts facts{spelling};
    if (const auto found = all.fullNames.find(spelling); found != all.fullNames.end())
        facts.name = found->second;
    if (const auto found = all.roles.find(lastPartOf(facts.name)); found != all.roles.end())
        facts.role = found->second;
    // Another dialect's module is an operation like any other, and torch.constant.int is a constant.
    if (facts.role == Role::Module && facts.name != "builtin.module")
        facts.role = Role::Plain;
    if (facts.name.find(".constant.") != std::string_view::npos)
        facts.role = Role::Constant;
    if (const auto found = all.results.find(facts.name); found != all.results.end())
        facts.result = found->second;
    return facts;
}

bool isBareOperation(std::string_view word)
{
    return vocabulary().bare.contains(word);
}

bool isSeparator(std::string_view word)
{
    return vocabulary().separators.contains(word);
}

} // namespace irscope::mlir
