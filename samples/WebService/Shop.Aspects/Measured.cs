using System.Diagnostics;
using System.Diagnostics.Metrics;
using Weft;

namespace Shop.Aspects;

/// <summary>Records the duration and the outcome of each call.</summary>
[AspectDefaults(Order = Layer.Metrics, NearestOnly = true, Members = Members.Public | Members.Methods)]
public sealed class MeasuredAttribute : AspectAttribute
{
    private static readonly Histogram<double> Duration = new Meter("Shop").CreateHistogram(
        "shop.call.duration",
        unit: "s",
        advice: new InstrumentAdvice<double> { HistogramBucketBoundaries = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10] });

    [OnEntry]
    public static void Start([State] out long start) => start = Stopwatch.GetTimestamp();

    [OnSuccess]
    public static void Succeeded([State] long start, [MethodName] string method) => Record(start, method, "ok");

    [OnException]
    public static void Failed([State] long start, [MethodName] string method, [Thrown] Exception exception) =>
        Record(start, method, exception is OperationCanceledException ? "cancelled" : "failed");

    private static void Record(long start, string method, string outcome) =>
        Duration.Record(Stopwatch.GetElapsedTime(start).TotalSeconds, new("method", method), new("outcome", outcome));
}
