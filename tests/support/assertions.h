#pragma once

#include <QString>

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString& searchedText = QString(text);                                                                   \
        const QString& soughtText = QString(part);                                                                     \
        QVERIFY2(searchedText.contains(soughtText),                                                                    \
                 qPrintable('"' + searchedText + "\" lacks \"" + soughtText + '"'));                                   \
    } while (false)

#define VERIFY_EMPTY(text)                                                                                             \
    if (const QString unwanted = (text); !unwanted.isEmpty())                                                          \
    QFAIL(qPrintable(unwanted))
