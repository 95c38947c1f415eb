#pragma once

#include "tests/app/program_support.h"

#include <QRectF>
#include <QStandardPaths>
#include <QUrl>

#include <unistd.h>

namespace irscope::test {

/// A local page in headless Chromium, used through real input events. It speaks the DevTools protocol over a pipe.
/// A step that cannot be taken throws, which fails the test.
class Browser {
public:
    /// Empty if there is none.
    static QString program() { return QStandardPaths::findExecutable("chromium"); }

    Browser()
    {
        QStringList arguments{"--headless",
                              "--disable-gpu",
                              "--disable-quic",
                              "--no-first-run",
                              "--disable-background-networking",
                              "--disable-component-update",
                              "--disable-sync",
                              "--host-resolver-rules=MAP * ~NOTFOUND",
                              "--remote-debugging-pipe",
                              "--window-size=1280,900",
                              "--user-data-dir=" + m_profile.path()};
        if (geteuid() == 0)
            arguments << "--no-sandbox"; // or it refuses to start
        m_process.setStandardErrorFile(QProcess::nullDevice());
        // It reads descriptor 3 and writes 4.
        m_process.setChildProcessModifier([] {
            dup2(STDIN_FILENO, 3);
            dup2(STDOUT_FILENO, 4);
            dup2(STDERR_FILENO, STDOUT_FILENO);
        });
        m_process.start(program(), arguments);
        const QJsonValue target = call("Target.createTarget", {{"url", "about:blank"}}).value("targetId");
        m_session = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"].toString();
        for (const QString domain : {"Page", "Runtime", "Log", "Network"})
            call(domain + ".enable");
    }
    Q_DISABLE_COPY_MOVE(Browser)
    ~Browser()
    {
        m_process.closeWriteChannel();
        m_process.waitForFinished();
    }

    void open(const QString& path)
    {
        m_isLoaded = false;
        call("Page.navigate", {{"url", QUrl::fromLocalFile(path).toString(QUrl::FullyEncoded)}});
        while (!m_isLoaded)
            receive();
    }

    QJsonValue evaluate(const QString& script)
    {
        const QJsonObject answer =
            call("Runtime.evaluate", {{"expression", script}, {"returnByValue", true}, {"awaitPromise", true}});
        if (answer.contains("exceptionDetails"))
            fail(QJsonDocument(answer).toJson());
        return answer["result"]["value"];
    }

    /// Where the element that the script gives is in the window.
    QRectF rectOf(const QString& element)
    {
        const QJsonValue rect = evaluate(element + ".getBoundingClientRect().toJSON()");
        return {rect["x"].toDouble(), rect["y"].toDouble(), rect["width"].toDouble(), rect["height"].toDouble()};
    }

    void scrollTo(const QString& element)
    {
        evaluate(element + ".scrollIntoView({block: 'center'})");
        settle();
    }

    void drag(QPointF from, QPointF to)
    {
        mouse("mousePressed", from, {{"button", "left"}, {"clickCount", 1}});
        if (from != to)
            mouse("mouseMoved", to, {{"button", "left"}, {"buttons", 1}});
        mouse("mouseReleased", to, {{"button", "left"}, {"clickCount", 1}});
    }

    void click(const QString& element)
    {
        const QPointF point = rectOf(element).center();
        drag(point, point);
    }

    void turnWheel(QPointF point, int down) { mouse("mouseWheel", point, {{"deltaX", 0}, {"deltaY", down}}); }

    void type(const QString& text)
    {
        for (const QChar key : text)
            call("Input.dispatchKeyEvent", {{"type", "keyDown"}, {"key", QString(key)}, {"text", QString(key)}});
        settle();
    }

    QStringList requests;
    /// Uncaught exceptions, and whatever the page's policy refused.
    QStringList errors;

private:
    [[noreturn]] static void fail(const QByteArray& what)
    {
        qWarning("%s", what.constData());
        throw std::runtime_error(what.toStdString());
    }

    void settle() { evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"); }

    void mouse(const QString& type, QPointF point, QJsonObject event)
    {
        event.insert("type", type);
        event.insert("x", point.x());
        event.insert("y", point.y());
        call("Input.dispatchMouseEvent", event);
        settle();
    }

    QJsonObject call(const QString& method, const QJsonObject& parameters = {})
    {
        QJsonObject request{{"id", ++m_lastId}, {"method", method}, {"params", parameters}};
        if (!m_session.isEmpty())
            request.insert("sessionId", m_session);
        m_process.write(QJsonDocument(request).toJson(QJsonDocument::Compact) + '\0');
        QJsonObject answer;
        while (answer.value("id").toInt() != m_lastId)
            answer = receive();
        if (answer.contains("error"))
            fail(QJsonDocument(answer).toJson());
        return answer.value("result").toObject();
    }

    QJsonObject receive()
    {
        while (!m_unread.contains('\0')) {
            if (!m_process.bytesAvailable() && !m_process.waitForReadyRead(300'000))
                fail("Chromium does not answer");
            m_unread += m_process.readAll();
        }
        const qsizetype end = m_unread.indexOf('\0');
        const QJsonDocument message = QJsonDocument::fromJson(m_unread.left(end));
        m_unread.remove(0, end + 1);
        const QString event = message["method"].toString();
        m_isLoaded = m_isLoaded || event == "Page.loadEventFired";
        if (event == "Network.requestWillBeSent")
            requests << message["params"]["request"]["url"].toString();
        if (event == "Runtime.exceptionThrown" || message["params"]["entry"]["level"] == "error")
            errors << message.toJson();
        return message.object();
    }

    QTemporaryDir m_profile;
    QProcess m_process;
    QByteArray m_unread;
    QString m_session;
    int m_lastId = 0;
    bool m_isLoaded = false;
};

} // namespace irscope::test
