// Imports a TOSA file as MLIR, for tosa_benchmark.py.
// Arguments: the file, the MLIR release and the output.
// Prints the processor seconds for reading, importing and writing.
#include "model/formats/catalog.h"
#include "model/registry/operator_registry.h"

#include <QFile>

#include <ctime>
#include <iostream>

using namespace irscope;

int main(int argc, char** argv)
try {
    if (argc != 4)
        throw Failure("usage: tosa_driver FILE 19|22 OUT");
    const auto operators = OperatorRegistry::create();
    std::clock_t last = std::clock();
    const auto lap = [&] {
        const std::clock_t start = std::exchange(last, std::clock());
        std::cout << static_cast<double>(last - start) / CLOCKS_PER_SEC << '\n';
    };

    Progress progress;
    const DocumentPtr file = readDocument(Source::fromFile(argv[1], progress), progress);
    lap();
    const ConversionResult result =
        findConversion("mlir")->run(file, {{"mlir-version", argv[2]}}, *operators, progress);
    lap();
    QFile output(argv[3]);
    if (!output.open(QIODevice::WriteOnly))
        throw Failure(output.fileName(), output.errorString());
    result.outputs.front().document->write(output, progress);
    output.close();
    lap();
} catch (const Failure& failure) {
    std::cerr << failure.what() << '\n';
    return 2;
}
