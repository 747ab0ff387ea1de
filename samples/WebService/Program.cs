// Serves /quote/{product}. With --once, it calls itself and stops.
using System.Diagnostics;
using Shop;

// OpenTelemetry's AddSource("WebService") would take this listener's place.
ActivitySource.AddActivityListener(new ActivityListener
{
    ShouldListenTo = source => source.Name == "WebService",
    Sample = (ref ActivityCreationOptions<ActivityContext> _) => ActivitySamplingResult.AllData,
    ActivityStopped = it => Console.WriteLine($"activity {it.OperationName} within {it.Parent?.OperationName}"),
});

WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.Services.AddSingleton<Pricing>();
await using WebApplication app = builder.Build();
app.MapGet("/quote/{product}", (string product, Pricing pricing, CancellationToken token) => pricing.Quote(product, token));

await app.StartAsync();
if (args.Contains("--once"))
{
    using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
    Console.WriteLine($"answer {await client.GetStringAsync($"{app.Urls.First()}/quote/tea")}");
    app.Lifetime.StopApplication();
}

await app.WaitForShutdownAsync();
