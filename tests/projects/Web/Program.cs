using Microsoft.AspNetCore.Mvc;

WebApplicationBuilder builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
builder.Services.AddControllers();

await using WebApplication app = builder.Build();
app.MapControllers();
await app.StartAsync();

using var client = new HttpClient(new HttpClientHandler { UseProxy = false });
Console.WriteLine(await client.GetStringAsync($"{app.Urls.Single()}/greeting/Ada"));
await app.StopAsync();

[ApiController]
public class GreetingController : ControllerBase
{
    [HttpGet("/greeting/{name}")]
    public async Task<string> Get(string name)
    {
        await Task.Yield();
        return $"Hello, {name}";
    }
}
