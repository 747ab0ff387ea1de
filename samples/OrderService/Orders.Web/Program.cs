using System.Data.Common;
using System.Text.Json.Serialization;
using Orders.Model;
using Orders.Web;
using Weft.Persistence;

WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.Services.AddControllers().AddJsonOptions(json =>
    json.JsonSerializerOptions.Converters.Add(new JsonStringEnumConverter(allowIntegerValues: false)));

string connectionString = builder.Configuration.GetConnectionString("Orders") ?? "Data Source=orders.db";
builder.Services.AddScoped(_ => Database.Connect(connectionString));
builder.Services.AddScoped(services =>
{
    ILogger sql = services.GetRequiredService<ILoggerFactory>().CreateLogger("Sql");
    return new PersistenceManager(services.GetRequiredService<DbConnection>(), Database.Dialect)
    {
        Log = command => sql.LogDebug("{Command}", command),
    };
});

WebApplication app = builder.Build();
app.Use(async (context, next) =>
{
    // Otherwise the manager's constructor opens the connection, and blocks.
    await context.RequestServices.GetRequiredService<DbConnection>().OpenAsync(context.RequestAborted);
    await next(context);
});
app.MapControllers();

await using (AsyncServiceScope scope = app.Services.CreateAsyncScope())
{
    await scope.ServiceProvider.GetRequiredService<PersistenceManager>().CreateSchemaAsync(typeof(Order).Assembly);
}

await app.RunAsync();
