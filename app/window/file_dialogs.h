#pragma once

#include <QStringList>

#include <functional>

class QWidget;

namespace irscope {

/// The dialogs return at once. `chosen` runs if the user accepts, and only while the parent lives.
using PathChosen = std::function<void(const QString& path)>;

/// Files in any of the formats.
void chooseModel(QWidget* parent, const QString& title, const PathChosen& chosen);
void chooseModels(QWidget* parent, const QString& title, const std::function<void(const QStringList& paths)>& chosen);
void chooseFile(QWidget* parent, const QString& title, const QString& filter, const PathChosen& chosen);
void chooseFolder(QWidget* parent, const QString& title, const PathChosen& chosen);
/// Also takes the name of a folder that does not exist. The first file that is written makes it.
void chooseOutputFolder(QWidget* parent, const QString& title, const PathChosen& chosen);
/// Asks before a file is replaced. A name without an extension gets that of the chosen filter, "SVG (*.svg)".
void chooseOutput(QWidget* parent, const QString& title, const QString& suggestion, const QStringList& filters,
                  const PathChosen& chosen);

} // namespace irscope
