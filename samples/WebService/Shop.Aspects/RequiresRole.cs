using System.Security.Claims;
using Weft;

namespace Shop.Aspects;

/// <summary>Refuses callers who lack a role. Uses on a class and on its method both apply.</summary>
[AspectDefaults(Order = Layer.Authorisation, Inherit = true, Members = Members.Methods | Members.Properties)]
public sealed class RequiresRoleAttribute(string role) : AspectAttribute
{
    [OnEntry]
    public void Check([AspectService] ClaimsPrincipal user)
    {
        if (!user.IsInRole(role))
        {
            throw new ForbiddenException($"This needs the role '{role}'.");
        }
    }
}

public sealed class ForbiddenException(string message) : Exception(message);
