#pragma once

#include "model/analysis/blocks.h"
#include "model/analysis/repeats.h"
#include "model/analysis/snapshot.h"
#include "model/analysis/tensor_statistics.h"
#include "model/analysis/timed_graph.h"
#include "model/analysis/totals.h"
#include "model/catalog/catalog.h"
#include "model/catalog/collections.h"
#include "model/catalog/lifters.h"
#include "model/core/text.h"
#include "model/diff/graph_diff.h"
#include "model/layout/layout.h"
#include "model/program/memory_limit.h"
#include "model/registry/operator_registry.h"
#include "model/verify/model_run.h"
#include "tests/support/paths.h"

#include <QBuffer>
#include <QTemporaryFile>

#include <future>
#include <stdexcept>

namespace irscope::test {

/// Does with any bytes all that a user can do with a file. A refusal is fine; a broken promise throws std::logic_error.
class Exercise {
public:
    void run(const QByteArray& bytes)
    {
        if (bytes.contains("\"format_version\""))
            orRefuse([&] { useOperatorFile(bytes); });
        orRefuse([&] { lookIntoContainer(bytes); });
        orRefuse([&] {
            const SnapshotPtr snapshot = takeSnapshot(read(bytes), m_operators, {}, m_progress);
            look(*snapshot);
            if (const TimingsPtr timings = asTimings(snapshot->document))
                putOnGraph(timings);
            for (const Conversion* conversion : conversions()) {
                if (unsupportedReason(*conversion, *snapshot->document).isEmpty())
                    orRefuse([&] { convert(*conversion, snapshot->document, bytes.size()); });
            }
        });
    }

    /// The lifting and the interpreter. A model may loop for ever, so it is cancelled as a user would cancel it, and
    /// then this gives false. Throws Failure.
    bool interpret(const QByteArray& bytes)
    {
        const MemoryLimit forFolding(kMostBytes);
        const SnapshotPtr snapshot = takeSnapshot(read(bytes), m_operators, {}, m_progress);
        Progress progress;
        auto running = std::async(std::launch::async, [&] {
            runModel(snapshot, liftDocument, {.memoryLimit = kMostBytes}, {.summaries = false}, progress);
        });
        if (running.wait_for(std::chrono::milliseconds(300)) == std::future_status::timeout)
            progress.cancel();
        try {
            running.get();
        } catch (const Cancelled&) {
            return false;
        }
        return true;
    }

private:
    static constexpr Index kMostEntries = 50;
    static constexpr double kMostBytes = 2e6;

    static void orRefuse(const std::function<void()>& work)
    {
        try {
            work();
        } catch (const Failure&) {
        }
    }

    static void require(bool holds, const QString& promise)
    {
        if (!holds)
            throw std::logic_error(promise.toStdString());
    }

    DocumentPtr read(const QByteArray& bytes, const QString& name = {})
    {
        return readDocument(Source::fromBytes(bytes, name), m_progress);
    }

    QByteArray written(const SourceDocument& document)
    {
        QBuffer buffer;
        buffer.open(QIODevice::WriteOnly);
        document.write(buffer, m_progress);
        return buffer.data();
    }

    void lookIntoContainer(const QByteArray& bytes)
    {
        const auto collection = readCollection(Source::fromBytes(bytes), m_progress, {.unpackedBytes = 1 << 22});
        const std::size_t count = collection ? collection->modules.size() : 0;
        require(!collection || collection->defaultModule < count, u"the default module exists"_s);
        for (Index module = 0; module < std::min<std::size_t>(count, kMostEntries); ++module) {
            const Index baseline = collection->modules[module].step.baseline;
            require(baseline == kNone || baseline < module, u"a baseline is an earlier dump"_s);
            orRefuse([&] {
                look(*takeSnapshot(collection->open(module, true, m_progress).document, m_operators, {}, m_progress));
            });
        }
    }

    void useOperatorFile(const QByteArray& bytes)
    {
        QTemporaryFile file;
        require(file.open() && file.write(bytes) == bytes.size() && file.flush(), u"a temporary file"_s);
        const auto operators = makeOperatorRegistry({file.fileName()});
        const DocumentPtr sample = read(fileBytes(fixturePath(u"ir/small_cnn_0.9.json"_s)));
        totalsOf(*takeSnapshot(sample, operators, {}, m_progress), m_progress);
        for (const Conversion* conversion : conversions()) {
            if (unsupportedReason(*conversion, *sample).isEmpty())
                orRefuse([&] { irscope::convert(*conversion, sample, {}, *operators, m_progress); });
        }
    }

    void putOnGraph(const TimingsPtr& timings)
    {
        const DocumentPtr graph = read(fileBytes(fixturePath(u"timings/graph.json"_s)));
        const TimedGraphPtr timed =
            matchTimings(timings, {}, takeSnapshot(graph, m_operators, {}, m_progress), m_progress);
        require(timed->microseconds >= 0 && timed->microseconds <= timed->table->microseconds() * 1.001 + 1e-9,
                u"no time is counted twice"_s);
    }

    static void listRecords(const Records& records)
    {
        std::vector<Index> targets;
        for (Index record = 0; record < records.count(); ++record) {
            records.typeName(record);
            records.summary(record);
            records.appendTargets(record, targets);
            for (Index position = 0; position < std::min(records.entryCount(record), kMostEntries); ++position)
                records.entry(record, position);
        }
        require(std::ranges::all_of(targets, [&](Index it) { return it < records.count(); }), u"targets exist"_s);
    }

    void layOutWhole(const Graph& graph)
    {
        LayoutInput input{.boxes = std::vector(graph.nodes.size(), QSizeF(80, 30))};
        for (Index node = 0; node < graph.nodes.size(); ++node) {
            for (const Operand& operand : graph.operandsOf(graph.nodes[node])) {
                if (operand.value != kNone)
                    input.edges.push_back({graph.values[operand.value].producer, node});
            }
        }
        layOut(input, {}, m_progress);
    }

    void look(const Snapshot& snapshot)
    {
        const Graph& graph = snapshot.graph;
        checkDocument(snapshot.document, {}, m_progress);
        snapshot.document->structuralProblems(m_progress);
        snapshot.document->listing();
        listRecords(snapshot.document->records());
        for (Index function = 0; function < graph.functions.size(); ++function) {
            if (graph.functions[function].listing)
                graph.functions[function].listing();
            findRepeats(graph, function, *m_operators, m_progress);
        }
        for (const Value& value : graph.values) {
            graph.typeText(&value);
            if (value.tensor)
                orRefuse([&] { statisticsOf(*value.tensor, m_progress); });
        }
        findBlocks(snapshot, m_progress);
        require(diffGraphs(graph, graph, m_progress).isEmpty(), u"a file equals itself"_s);
        layOutWhole(graph);
    }

    /// The file's size picks the options, so that a finding can be repeated.
    void convert(const Conversion& conversion, const DocumentPtr& document, std::size_t choice)
    {
        ConversionSettings settings;
        for (const ConversionOption& option : conversion.options(document.get(), {})) {
            if (option.choices.empty() || option.flag == u"from" || option.flag == u"rules")
                continue;
            settings[option.flag] = option.choices[choice % option.choices.size()].value;
            choice /= option.choices.size();
        }
        const ConversionResult result = irscope::convert(conversion, document, settings, *m_operators, m_progress);
        for (const ConversionOutput& output : result.outputs) {
            for (Index group = 0; output.changes && group < output.changes->groups().size(); ++group)
                output.changes->change(group, 0);
            const QByteArray bytes = written(*output.document);
            try {
                const DocumentPtr again = read(bytes, output.fileName);
                // Marvell's files pass only together, and a serializer graph has no weights to give them.
                const bool isMarvell = again->formatId() == u"marvell";
                for (const Diagnostic& problem : (isMarvell ? output.document : again)->check({}, m_progress)) {
                    // TVM's partition is kept where its batch is too large for the backend, with a warning.
                    const bool isForetold =
                        isMarvell && std::ranges::count(result.notes, problem.message, &Diagnostic::message) > 0;
                    require(problem.severity != Severity::Error || isForetold || document->formatId() == u"tvm-byoc",
                            u"a result passes check: "_s + problem.text());
                }
            } catch (const Failure& failure) {
                require(false, u"a result opens: "_s + failure.diagnostic().text());
            }
        }
    }

    std::shared_ptr<const OperatorRegistry> m_operators = makeOperatorRegistry();
    Progress m_progress;
};

} // namespace irscope::test
