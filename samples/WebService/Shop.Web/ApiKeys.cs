using System.Security.Claims;
using System.Security.Cryptography;
using System.Text;

namespace Shop.Web;

/// <summary>Stands in for authentication: the header X-Api-Key gives the roles that have that key.</summary>
internal static class ApiKeys
{
    public static Task Authenticate(HttpContext context, RequestDelegate next)
    {
        byte[] given = Encoding.UTF8.GetBytes(context.Request.Headers["X-Api-Key"].ToString());
        Claim[] roles = context.RequestServices.GetRequiredService<IConfiguration>().GetSection("ApiKeys").GetChildren()
            .Where(role => CryptographicOperations.FixedTimeEquals(given, Encoding.UTF8.GetBytes(role.Value ?? "")))
            .Select(role => new Claim(ClaimTypes.Role, role.Key))
            .ToArray();
        if (given.Length > 0 && roles.Length > 0)
        {
            context.User = new ClaimsPrincipal(new ClaimsIdentity(roles, "ApiKey"));
        }

        return next(context);
    }
}
