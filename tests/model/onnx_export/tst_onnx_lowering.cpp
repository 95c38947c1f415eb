#include "model/formats/onnx/export/model_writer.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/sampling.h"
#include "model/program/ops/suppression.h"
#include "tests/support/onnx_judge.h"
#include "tests/support/suite.h"

#include <random>

namespace irscope::onnx_export {

using namespace irscope::test;

/// Core operators with random attributes, extreme values and symbolic sizes: ONNX Runtime must compute what the
/// interpreter does.
class OnnxLoweringTest : public QObject {
    Q_OBJECT

    static constexpr DType::Id kIntegers[]{DType::Int4,  DType::Int8,  DType::Int16,  DType::Int32,  DType::Int48,
                                           DType::Int64, DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64};

    std::mt19937_64 m_random;
    std::unique_ptr<OnnxJudge> m_judge;
    std::unique_ptr<Builder> m_builder;
    Arrays m_inputs;
    QStringList m_refusals;

    std::int64_t between(std::int64_t low, std::int64_t high)
    {
        return low + static_cast<std::int64_t>(m_random() % (high - low + 1));
    }
    bool flip() { return between(0, 1); }
    DType anyOf(std::initializer_list<DType> dtypes) { return dtypes.begin()[m_random() % dtypes.size()]; }

    /// Quarters for floats. Integers have any magnitude, or lie next to a power of two.
    Array randomArray(DType dtype, const Ints& shape)
    {
        Ints numbers(Array(dtype, shape).size());
        for (std::int64_t& number : numbers) {
            const std::uint64_t nearPower = (std::uint64_t{1} << (8 * between(1, 8) - between(1, 2))) + between(-1, 1);
            number = dtype.isFloat()        ? between(-12, 12)
                     : dtype == DType::Bool ? between(0, 1)
                     : flip()               ? static_cast<std::int64_t>(m_random()) >> between(0, 63)
                                            : static_cast<std::int64_t>(flip() ? nearPower : 2 * nearPower);
        }
        if (!dtype.isFloat())
            return Array::ofIntegers(dtype, shape, numbers);
        std::vector<double> quarters(numbers.size());
        std::ranges::transform(numbers, quarters.begin(),
                               [](std::int64_t number) { return static_cast<double>(number) / 4; });
        return Array::ofReals(dtype, shape, quarters);
    }

    /// In a dtype that NumPy has too.
    static DType outerDType(DType dtype) { return dtype == DType::BFloat16 ? DType::Float32 : carrierOf(dtype); }

    /// The axes from `firstSymbolic` on have symbolic extents.
    Expr input(const Array& array, std::size_t firstSymbolic = 99)
    {
        m_inputs.push_back(array.cast(outerDType(array.dtype())));
        Type type = m_inputs.back().type();
        const QString name = "x" + QString::number(m_inputs.size());
        for (std::size_t axis = firstSymbolic; axis < type.shape.size(); ++axis)
            type.shape[axis] = Dim::symbol(name + '_' + QString::number(axis));
        return cast(m_builder->addArgument(type, name), array.dtype());
    }

    Expr input(DType dtype, const Ints& shape, std::size_t firstSymbolic = 99)
    {
        return input(randomArray(dtype, shape), firstSymbolic);
    }
    Expr constant(DType dtype, const Ints& shape)
    {
        return m_builder->add(Constant{std::make_shared<const Tensor>(randomArray(dtype, shape).toTensor())});
    }

    Expr image(DType dtype, std::int64_t rank, std::int64_t channels = 2)
    {
        Ints shape{2, channels};
        while (std::ssize(shape) < rank + 2)
            shape.push_back(between(5, 8));
        return input(dtype, shape, between(0, 2) ? 99 : 2);
    }

    Window randomWindow(std::int64_t rank, std::int64_t leastPadding)
    {
        Window window(rank);
        for (WindowAxis& axis : window)
            axis = {between(1, 3), between(0, 3) ? 1 : 2, between(leastPadding, 2), between(leastPadding, 2)};
        return window;
    }

    void add(const QString& name, const std::function<Exprs()>& body, double tolerance = 1e-5)
    {
        m_builder = std::make_unique<Builder>();
        m_inputs.clear();
        const Index main = m_builder->addFunction("main", kNone);
        std::vector<Index> results;
        for (const Expr& result : body())
            results.push_back(cast(result, outerDType(result.dtype())).value());
        m_builder->setResults(main, results);
        const Program made = std::move(*m_builder).finish();

        Progress progress;
        const LoweredProgram lowered = lower(made, NanRule::Propagates, progress);
        for (const auto& refusal : lowered.refusals)
            m_refusals << refusal.second;
        if (!lowered.refusals.empty())
            return;
        QMap<QString, Array> arrays;
        for (std::size_t position = 0; position < m_inputs.size(); ++position)
            arrays.insert("x" + QString::number(position + 1), m_inputs[position]);
        const Arrays expected = run(made, m_inputs, progress);
        for (std::size_t position = 0; position < expected.size(); ++position)
            arrays.insert(OnnxJudge::outputKey(position), expected[position]);
        const QString label = QString("%1 (case %2, %3)")
                                  .arg(name)
                                  .arg(m_judge->count())
                                  .arg(made.values[made.entry().arguments[0]].type.text());
        m_judge->add(label,
                     *writeModel(
                          lowered, [](Index) { return QString(); }, progress)
                          .document,
                     arrays, tolerance);
    }

    /// IRSCOPE_TRIALS multiplies their number.
    static int trials(int usual) { return usual * std::max(1, qEnvironmentVariableIntValue("IRSCOPE_TRIALS")); }

    void judge(const QStringList& refusals = {})
    {
        VERIFY_JUDGED(*m_judge);
        m_refusals.removeDuplicates();
        QCOMPARE(m_refusals.join("; "), refusals.join("; "));
    }

private Q_SLOTS:
    void init()
    {
        REQUIRE_ONNX_RUNTIME();
        m_random.seed(1);
        m_judge = std::make_unique<OnnxJudge>();
        m_refusals.clear();
    }

    void integerArithmetic()
    {
        for (const DType dtype : kIntegers) {
            add(dtype.name(), [&] {
                const Expr x = input(dtype, {96});
                const Expr y = input(dtype, {96});
                // The runtime traps a division by zero, and one that overflows.
                const Expr divisor = select(equal(y, like(y, 0)) | equal(y, like(y, -1)), like(y, 3), y);
                const Expr shift = binary(Binary::FloorMod, y, like(y, dtype.bits() == 4 ? 5 : 67));
                Exprs results{like(x, 1) / divisor * x,
                              binary(Binary::Power, x, like(x, 5)),
                              x & like(x, 3),
                              clamp(x, 1, 5),
                              less(x, y),
                              lessEqual(x, y),
                              notEqual(x, y),
                              binary(Binary::ShiftLeft, x, shift),
                              binary(Binary::ShiftRight, x, shift)};
                for (int kind = Binary::Add; kind <= Binary::ShiftRight; ++kind) {
                    if (kind != Binary::Power)
                        results.push_back(binary(Binary::Kind(kind), x,
                                                 kind >= Binary::Divide && kind < Binary::Power ? divisor : y));
                }
                for (int kind = Unary::Abs; kind <= Unary::RoundHalfEven; ++kind)
                    results.push_back(unary(Unary::Kind(kind), x));
                for (const DType other : kIntegers)
                    results.push_back(cast(cast(x, other), DType::Int64));
                return results;
            });
        }
        add("rescale", [&] {
            const Expr x = input(DType::Int64, {200});
            const Expr multiplier = cast(input(DType::Int32, {200}), DType::Int64);
            const Expr shift = binary(Binary::FloorMod, input(DType::Int64, {200}), like(x, 80)) - 8;
            return Exprs{
                m_builder->add(Rescale{Rescale::HalfUp}, {x, multiplier, shift}),
                m_builder->add(Rescale{Rescale::HalfAway}, {x, multiplier, shift}),
                saturate(m_builder->add(Rescale{Rescale::HalfAway}, {multiplier, like(x, 0x1p30), like(x, 31)}),
                         DType::Int8)};
        });
        add("booleans", [&] {
            const Expr x = input(DType::Bool, {20});
            const Expr y = input(DType::Bool, {20});
            return Exprs{
                x + y, x * y, x | y, binary(Binary::Xor, x, y), less(x, y), select(x, y, unary(Unary::Not, y))};
        });
        judge();
    }

    void realFunctions()
    {
        const double infinity = std::numeric_limits<double>::infinity();
        const std::vector<double> special{0.49999997, 0.5,  1.5,   2.5, -0.5, -2.5,     8388609,
                                          8,          1000, 0.125, 0,   NAN,  infinity, -infinity};
        for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Float32, DType::Float64}) {
            add(
                dtype.name() + " exactly",
                [&] {
                    const Expr x = input(Array::ofReals(dtype, {std::ssize(special)}, special));
                    Exprs results{notEqual(x, x),
                                  clamp(x, -1, 2),
                                  binary(Binary::Max, x, reverse(x, 0)),
                                  reduce(Combiner::Max, x, {0}),
                                  unary(Unary::Ceil, unary(Unary::Log2, slice(x, 0, {7, 3}))),
                                  binary(Binary::PRelu, x, like(x, 0.5))};
                    for (int kind = Unary::Abs; kind <= Unary::RoundHalfEven; ++kind)
                        results.push_back(kind == Unary::Not ? x : unary(Unary::Kind(kind), x));
                    return results;
                },
                0);
            add(
                dtype.name(),
                [&] {
                    const Expr x = input(dtype, {40});
                    const Expr y = input(dtype, {40}) + 0.125;
                    Exprs results;
                    for (int kind = Binary::Add; kind <= Binary::PRelu; ++kind)
                        results.push_back(binary(Binary::Kind(kind), x, y));
                    for (int kind = Unary::Exp; kind <= Unary::Atanh; ++kind) {
                        const bool isInverse = (kind >= Unary::Asin && kind <= Unary::Atan) || kind >= Unary::Asinh;
                        if (dtype != DType::Float64 || !(isInverse || kind == Unary::Erf))
                            results.push_back(unary(Unary::Kind(kind), x));
                    }
                    return results;
                },
                dtype == DType::Float64    ? 1e-12
                : dtype == DType::BFloat16 ? 1e-2
                                           : 1e-5);
        }
        add("erf", [&] { return Exprs{unary(Unary::Erf, input(DType::Float64, {2}))}; });
        judge({"ONNX Runtime has no Erf for float64"});
    }

    void reductions()
    {
        std::vector<DType> dtypes{DType::Bool, DType::Float16, DType::Float32, DType::Float64};
        dtypes.insert(dtypes.end(), std::begin(kIntegers), std::end(kIntegers));
        for (const DType dtype : dtypes) {
            add(dtype.name(), [&] {
                const Expr x = input(dtype, {3, 5, 4});
                Exprs results{mean(x, {0, 2}), mean(x, {1}, true)};
                for (const Combiner combiner : {Combiner::Sum, Combiner::Product, Combiner::Min, Combiner::Max}) {
                    results.insert(results.end(), {reduce(combiner, x, {1}), reduce(combiner, x, {2}, true),
                                                   m_builder->add(Scan{combiner, 1}, {x})});
                    if (combiner <= Combiner::Product)
                        results.push_back(m_builder->add(Scan{combiner, -1, true}, {x}));
                }
                for (const bool isMax : {false, true}) {
                    results.insert(results.end(), {m_builder->add(ArgReduce{1, isMax, false}, {x}),
                                                   m_builder->add(ArgReduce{2, isMax, true}, {x})});
                    std::ranges::copy(m_builder->addMany(TopK{1, between(1, 5), isMax}, {x}),
                                      std::back_inserter(results));
                }
                return results;
            });
        }
        judge();
    }

    void normalizations()
    {
        for (int trial = 0; trial < trials(16); ++trial) {
            add(
                "normalize",
                [&] {
                    const Expr x =
                        input(anyOf({DType::Float32, DType::Float32, DType::Float64}), {3, 4, 5, 6}, flip() ? 99 : 3);
                    const Ints axes = flip() ? axesBetween(between(1, 3), 4) : Ints{1, 3};
                    const std::int64_t axis = between(1, 3);
                    const auto vector = [&] { return input(x.dtype(), {axis + 3}); };
                    const auto normalized = [&] { return m_builder->add(Normalize{axes, 0.01}, {x}); };
                    const Expr scale = alongAxis(vector(), x, axis, "");
                    return Exprs{normalized(), scale * normalized(), normalized() * scale + scale,
                                 m_builder->add(Softmax{axis, flip()}, {x}),
                                 m_builder->add(BatchNorm{axis, 0.01},
                                                {x, vector(), vector(), vector(), unary(Unary::Abs, vector())})};
                },
                1e-4);
        }
        judge();
    }

    void movements()
    {
        for (int trial = 0; trial < trials(50); ++trial) {
            add(
                "movement",
                [&] {
                    const DType dtype = anyOf({DType::Float32, DType::Float16, DType::BFloat16, DType::Int16,
                                               DType::UInt8, DType::Bool, DType::Int64});
                    const std::size_t firstSymbolic = flip() ? 99 : between(0, 2);
                    const Expr x = input(dtype, {3, 4, 5}, firstSymbolic);
                    const std::int64_t axis = between(0, 2);
                    const std::int64_t step = between(1, 3) * (flip() ? 1 : -1);
                    Pad pad{{between(-1, 2), 0, between(0, 2)},
                            {between(-1, 2), 0, between(-2, 2)},
                            Pad::Mode(between(0, 3))};
                    pad.before[1] = firstSymbolic > 1 ? between(0, 9) : 1;
                    const Expr found = m_builder->add(NonZero(), {x});
                    const Expr indices =
                        binary(Binary::FloorMod, input(DType::Int16, {2, 3, 2}), scalar(*m_builder, DType::Int16, 6))
                        - 3;
                    const Expr updates = input(dtype, {2, 3, 2});
                    return Exprs{slice(x, axis, pythonSlice(x.extent(axis), between(-6, 6), between(-6, 6), step)),
                                 reverse(x, axis),
                                 m_builder->add(pad, {x, like(x, 1)}),
                                 reshape(x, {x.extent(2), x.extent(0), x.extent(1)}),
                                 reshape(x, {x.extent(0), 1, x.extent(1) * x.extent(2)}),
                                 broadcast(insertAxes(x, 1), {x.extent(0), x.extent(2), x.extent(1), x.extent(2)}),
                                 flatten(found),
                                 iota(*m_builder, floorDiv(found.extent(0) + 1, 2)),
                                 take(x, indices, axis),
                                 m_builder->add(GatherNd(), {x, indices}),
                                 m_builder->add(ScatterElements{axis, flip() ? Combiner::Sum : Combiner::Replace},
                                                {x, indices, updates})};
                },
                1e-2);
        }
        judge();
    }

    void convolutions()
    {
        for (int trial = 0; trial < trials(90); ++trial) {
            add(trial % 2 ? "transposed" : "plain", [&] {
                const DType dtype = anyOf({DType::Float32, DType::Float32, DType::Float64, DType::Int32, DType::Int48,
                                           DType::Int8, DType::UInt8, DType::UInt8});
                const std::int64_t rank = between(1, trial % 8 < 2 ? 3 : 2);
                const std::int64_t groups = between(1, 2);
                Ints size{4, 4 / groups};
                while (std::ssize(size) < rank + 2)
                    size.push_back(between(1, 2));
                const DType stored = dtype.bits() == 8 ? anyOf({DType::Int8, DType::UInt8}) : dtype;
                Expr x = image(dtype, rank, 4);
                Expr kernel = flip() ? input(stored, size) : constant(stored, size);
                if (dtype.bits() == 8) {
                    const Ints zeroPoints = between(0, 3) ? Ints() : Ints{4};
                    const Expr zeroPoint = cast(constant(stored, zeroPoints), DType::Int32);
                    x = cast(x, DType::Int32);
                    x = flip() ? x : x - cast(input(dtype, {}), DType::Int32);
                    kernel = cast(kernel, DType::Int32)
                             - (zeroPoints.empty() ? zeroPoint : insertAxes(zeroPoint, 1, rank + 1));
                }
                Window window = randomWindow(rank, -1);
                for (WindowAxis& axis : window)
                    axis.after -= trial % 2 ? between(0, 2) : 0;
                const Expr y = trial % 2 ? m_builder->add(ConvTranspose{window, groups}, {x, kernel})
                                         : m_builder->add(Conv{window, groups}, {x, kernel});
                return Exprs{y + alongAxis(input(y.dtype(), {4}), y, 1, "")};
            });
        }
        for (int trial = 0; trial < trials(30); ++trial) {
            add("product", [&] {
                const auto operand = [&](const Ints& shape) {
                    const DType dtype = trial % 3 == 0   ? DType::Float32
                                        : trial % 3 == 1 ? anyOf({DType::Int8, DType::UInt8})
                                                         : anyOf({DType::Int16, DType::UInt8});
                    const Expr x = cast(m_inputs.empty() || flip() ? input(dtype, shape) : constant(dtype, shape),
                                        dtype.isFloat() ? dtype : DType::Int32);
                    return flip() ? x : x - cast(constant(dtype, {}), x.dtype());
                };
                const Expr left = operand(flip() ? Ints{3, 40} : Ints{2, 3, 40});
                const bool isTransposed = flip();
                const Expr product = matmul(left, operand(isTransposed ? Ints{5, 40} : Ints{40, 5}), isTransposed);
                return Exprs{product + input(product.dtype(), {5})};
            });
        }
        add("float64 products", [&] {
            const Expr x = input(DType::Float64, {2, 3, 4});
            const Expr matrix = input(DType::Float64, {3, 4});
            return Exprs{matmul(x, matrix, true) * 2, matmul(swapLastAxes(matrix), x),
                         matmul(swapLastAxes(matrix), matrix) * 2};
        });
        judge();
    }

    void pools()
    {
        for (int trial = 0; trial < trials(120); ++trial) {
            add("pool", [&] {
                const std::int64_t rank = between(1, trial % 8 ? 2 : 3);
                const Expr x = image(anyOf({DType::Float32, DType::Float32, DType::Float16, DType::Float64, DType::Int8,
                                            DType::Int32, DType::Int64}),
                                     rank);
                Pool pool{flip(), Ints(rank), randomWindow(rank, 0), flip(), flip()};
                AdaptivePool adaptive{flip(), Shape(rank)};
                for (std::int64_t axis = 0; axis < rank; ++axis) {
                    pool.kernel[axis] = between(2, 3);
                    adaptive.sizes[axis] = trial % 4 ? between(1, 9) : 1;
                }
                return Exprs{m_builder->add(pool, {x}), m_builder->add(pool, {padAxis(x, 2, 1, 1)}),
                             m_builder->add(adaptive, {x})};
            });
        }
        judge();
    }

    void images()
    {
        for (int trial = 0; trial < trials(150); ++trial) {
            const auto interpolation = Interpolation(trial % 3);
            const auto coordinates = Resize::Coordinates(trial / 3 % 6);
            add(QString("resize %1 %2").arg(trial % 3).arg(coordinates), [&] {
                const std::int64_t rank = between(0, 2) ? 2 : between(1, 3);
                const Expr x = image(interpolation == Interpolation::Nearest
                                         ? anyOf({DType::Float32, DType::Int8, DType::Int64})
                                         : anyOf({DType::Float32, DType::Float32, DType::Float64}),
                                     rank);
                Resize resize{Shape(rank),           interpolation, coordinates, Resize::Rounding(between(0, 5)),
                              flip() ? -0.5 : -0.75, flip()};
                for (std::int64_t axis = 0; axis < rank; ++axis)
                    resize.sizes[axis] = trial % 5 ? Dim(between(1, 14)) : x.extent(axis + 2) * between(1, 3);
                resize.region.assign(rank, 0.125);
                resize.region.resize(2 * rank, 1.25);
                resize.extrapolation = 7;
                return Exprs{m_builder->add(resize, {x})};
            });
        }
        for (int trial = 0; trial < 18; ++trial) {
            const GridSample sample{Interpolation(trial % 3), GridSample::Padding(trial / 3 % 3), trial >= 9};
            add("grid " + QString::number(trial), [&] {
                const Expr x = image(DType::Float32, 2);
                return Exprs{m_builder->add(sample, {x, input(DType::Float32, {2, 6, 6, 2}) * 0.71 + 0.013})};
            });
        }
        add("suppression", [&] {
            const Expr corners = unary(Unary::Floor, input(DType::Float32, {2, 40, 4}, 1) / 2);
            const Expr classes = input(DType::Bool, {2, 40});
            const Expr suppresses = input(DType::Bool, {2, 40});
            return Exprs{m_builder->add(SuppressOverlaps(), {corners, classes, suppresses, like(corners, 0.25)})};
        });
        judge();
    }

    void aLoopWhoseValueGrowsAndOneThatNeverRuns()
    {
        for (const double limit : {11, 0}) {
            add("loop", [&] {
                const Expr x = input(DType::Float32, {2});
                const Index outer = m_builder->region();
                const Index condition = m_builder->addRegion(kNone);
                const Expr length = sizeOf(*m_builder, m_builder->addArgument({x.dtype(), {Dim::unknown()}}).extent(0));
                m_builder->setResults(condition, {less(length, like(length, limit)).value()});
                const Index body = m_builder->addRegion(kNone);
                const Expr own = m_builder->addArgument({x.dtype(), {Dim::unknown()}});
                m_builder->setResults(body,
                                      {concat({own + cast(iota(*m_builder, own.extent(0)), x.dtype()), x}, 0).value()});
                m_builder->setRegion(outer);
                const Expr result = m_builder->addWhile({x}, condition, body).front();
                return Exprs{result, result, x, sizeOf(*m_builder, result.extent(0))};
            });
        }
        judge();
    }
};

IRSCOPE_SUITE(OnnxLoweringTest)

} // namespace irscope::onnx_export

#include "tst_onnx_lowering.moc"
