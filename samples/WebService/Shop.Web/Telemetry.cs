using System.Collections.Concurrent;
using System.Diagnostics;
using System.Diagnostics.Metrics;

namespace Shop.Web;

/// <summary>Stands in for OpenTelemetry's <c>AddMeter("Shop")</c> and <c>AddSource("Shop.*")</c>.</summary>
internal sealed class Telemetry : IDisposable
{
    private readonly ConcurrentDictionary<string, int> calls = new();
    private readonly MeterListener meters = new();
    private readonly ActivityListener spans;

    public Telemetry(ILogger<Telemetry> logger)
    {
        meters.InstrumentPublished = (instrument, listener) =>
        {
            if (instrument.Meter.Name == "Shop")
            {
                listener.EnableMeasurementEvents(instrument);
            }
        };
        meters.SetMeasurementEventCallback<double>((_, _, tags, _) =>
            calls.AddOrUpdate(string.Join(' ', tags.ToArray().Select(tag => tag.Value)), 1, (_, count) => count + 1));
        meters.Start();

        spans = new ActivityListener
        {
            ShouldListenTo = source => source.Name.StartsWith("Shop.", StringComparison.Ordinal),
            Sample = (ref _) => ActivitySamplingResult.AllData,
            ActivityStopped = span =>
                logger.LogInformation("Span {Name} within {Parent}", span.OperationName, span.Parent?.OperationName),
        };
        ActivitySource.AddActivityListener(spans);
    }

    /// <summary>One line for each method and outcome, with the number of calls.</summary>
    public string Calls() => string.Concat(calls.Select(it => $"{it.Key} {it.Value}\n").Order(StringComparer.Ordinal));

    public void Dispose()
    {
        meters.Dispose();
        spans.Dispose();
    }
}
