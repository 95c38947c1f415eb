#pragma once

#include "app/actions/open.h"
#include "app/actions/save.h"

#include <QJsonObject>

#include <future>

namespace irscope {

enum ExitStatus { kDone = 0, kFound = 1, kFailed = 2 };

struct Flag {
    QString name;      ///< "function" for --function
    QString valueName; ///< empty for a switch
    QString help;
    bool isPath = false;
};

/// What the user typed, for a command to run.
struct Invocation {
    QStringList files;
    QMap<QString, QString> flags; ///< a switch that is set has "true"
    /// Loads while the command reads its file.
    std::shared_future<OperatorsPtr> operators;
    Progress& progress;
    QStringList operatorFiles;
    /// From --params, --shape, --dim and --module, which every command takes.
    ReadOptions readOptions;
    QMap<QString, QStringList> allValues; ///< for a flag that may be repeated
    /// What the modules that were read so far lie in.
    mutable QStringList containerFiles;

    bool wantsJson() const;
    /// As --force says, but never an operator file, the weights, a container or one of the `sources`.
    Overwrite overwrite(const QStringList& sources = {}) const;
    /// Throws UsageError if there is none.
    QString output() const;
};

/// The arguments are wrong, whatever the files hold.
class UsageError : public Failure {
public:
    using Failure::Failure;
};

struct Command {
    QString name;
    QString usage; ///< what follows the name
    QString summary;
    std::vector<Flag> flags;
    /// 0 for any number but none.
    qsizetype fileCount = 1;
    /// Whether it measures or paints text, which takes Qt's GUI module but no display.
    bool draws = false;
    /// A Failure that it throws is about the first file.
    ExitStatus (*run)(const Invocation& invocation) = nullptr;
};

Flag jsonFlag();
Flag forceFlag();
Flag outputFlag(const QString& help);

Command infoCommand();
Command checkCommand();
Command forecastCommand();
Command upgradeCommand();
Command convertCommand();
Command diffCommand();
Command runModelCommand();
Command verifyCommand();
Command bisectCommand();
Command renderCommand();
Command reportCommand();
Command weightsCommand();

} // namespace irscope
