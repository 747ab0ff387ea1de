// dotnet run --project Shop.Web -- --ApiKeys:staff=KEY --ApiKeys:manager=OTHER_KEY
using Shop.Aspects;
using Shop.Domain;
using Shop.Web;
using Weft;

WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.Logging.AddSimpleConsole(options => options.SingleLine = true);
builder.Logging.AddFilter("Microsoft.AspNetCore", LogLevel.Warning);
builder.Services.AddShop().AddSingleton<Telemetry>().AddControllers();
builder.Services.AddSingleton(_ => new ResultCache(builder.Configuration.GetValue("CachedResults", 10_000)));
builder.Services.AddHttpContextAccessor();
builder.Services.AddTransient(it => it.GetRequiredService<IHttpContextAccessor>().HttpContext?.User ?? new());

await using WebApplication app = builder.Build();
app.Use(Problems.Report);
app.Use(ApiKeys.Authenticate);
app.Use(async (context, next) =>
{
    using (AspectServices.Enter(context.RequestServices))
    {
        await next(context);
    }
});

RouteGroupBuilder products = app.MapGroup("/products/{name}");
products.MapGet("", async (string name, ICatalog catalog, CancellationToken token) =>
    Found(await catalog.Find(name, token)));
products.MapGet("/supplier", async (string name, ICatalog catalog, CancellationToken token) =>
    Found(await catalog.SupplierOf(name, token)));
products.MapGet("/margin", async (string name, ICatalog catalog, CancellationToken token) =>
    Found(await catalog.MarginOf(name, token)));
products.MapGet("/stock", (string name, ICatalog catalog) => catalog.InStock(name));
app.MapPost("/deliveries", (Restock delivery, IHandler<Restock, int> handler, CancellationToken token) =>
    handler.Handle(delivery, token));
app.MapGet("/metrics", app.Services.GetRequiredService<Telemetry>().Calls);
app.MapControllers();
await app.RunAsync();

static IResult Found(object? value) => value is null ? Results.NotFound() : Results.Ok(value);
