#pragma once

#include "model/core/tensor.h"
#include "model/document/document.h"
#include "model/formats/onnx/data_types.h"

#include <mutex>
#include <string>
#include <unordered_map>

namespace onnx {
class ModelProto;
class TensorProto;
} // namespace onnx

namespace google::protobuf {
class Message;
}

namespace irscope::onnx_format {

class MessageRecords;
struct LinkedModel;

/// Protobuf reads no longer message.
constexpr std::int64_t kLargestMessage = std::numeric_limits<std::int32_t>::max();

/// An initializer of the main graph whose elements stay outside the message.
struct HeldInitializer {
    std::string name;
    /// Its dtype and shape, and also its elements unless `make` is set.
    Tensor tensor;
    /// Gives the tensor each time that it is needed, on any thread. It keeps what it reads alive.
    std::function<Tensor()> make;
};

class OnnxDocument final : public SourceDocument {
public:
    /// Throws Failure.
    OnnxDocument(std::shared_ptr<const Source> source, Progress& progress);
    /// Appends the initializers to the main graph's. The message must not change afterwards. If the file would be
    /// longer than `largestFile`, filesAs() puts the initializers into external data.
    OnnxDocument(std::shared_ptr<onnx::ModelProto> model, std::vector<HeldInitializer> initializers,
                 std::int64_t largestFile = kLargestMessage);
    Q_DISABLE_COPY_MOVE(OnnxDocument)
    ~OnnxDocument() override;

    /// The main graph's initializers may lack their elements here: tensorOf() has them.
    const onnx::ModelProto& model() const { return *m_model; }
    /// Of the model, or of one of its graphs, functions, nodes, attributes, tensors or value infos. Else kNone.
    Index recordOf(const google::protobuf::Message& message) const;
    /// Throws Failure if the elements are missing or do not fit the type. Null for strings.
    std::shared_ptr<const Tensor> tensorOf(const onnx::TensorProto& tensor) const;
    bool isHeldApart(const onnx::TensorProto& tensor) const { return heldFor(tensor) != nullptr; }
    /// The files of external data that it names and that exist, whether they could be read or not.
    const QStringList& externalFiles() const { return m_externalFiles; }
    /// Made on first use.
    const LinkedModel& linked() const;

    QString formatId() const override;
    QString formatName() const override;
    Dialect dialect() const override { return Dialect::Onnx; }
    std::optional<QString> version() const override;
    const Records& records() const override;
    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override;
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override;
    std::vector<Diagnostic> structuralProblems(Progress& progress) const override;
    /// A file that was read is written as it was. One that was made has all its elements inside.
    void write(QIODevice& device, Progress& progress) const override;
    /// External data goes into one file, named after the model's with ".data" appended.
    std::vector<DocumentFile> filesAs(const QString& fileName, Progress& progress) const override;
    QString fileSuffix() const override;

private:
    /// Where a tensor's elements are, if not in the message.
    struct Held {
        Tensor tensor;
        std::function<Tensor()> make;
        bool isExternal = false;
        QString fault; ///< why its external data could not be read

        void write(QIODevice& device, Progress& progress) const;
    };

    void indexRecords();
    void readExternalData(Progress& progress);
    const Held* heldFor(const onnx::TensorProto& tensor) const;
    bool needsExternalData() const;
    /// Writes the model or a copy, with the elements of the initializers that it does not call external.
    void writeModel(const onnx::ModelProto& message, QIODevice& device, Progress& progress) const;

    std::shared_ptr<const Source> m_source; ///< null for one that was made
    std::shared_ptr<onnx::ModelProto> m_model;
    std::unordered_map<const onnx::TensorProto*, Held> m_held;
    QStringList m_externalFiles;
    std::int64_t m_largestFile = kLargestMessage;
    std::unique_ptr<const MessageRecords> m_records;
    mutable std::once_flag m_isLinked;
    mutable std::unique_ptr<const LinkedModel> m_linked;
};

Format onnxFormat();

} // namespace irscope::onnx_format
