using System.Reflection;

namespace Weft.HotReload;

/// <summary>The methods that the compiler makes of a type's source.</summary>
internal static class Members
{
    private const BindingFlags Declared =
        BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    /// <summary>With those of the closures and state machines inside.</summary>
    public static IEnumerable<MethodBase> Within(Type type) => type.GetMethods(Declared)
        .Concat<MethodBase>(type.GetConstructors(Declared))
        .Concat(type.GetNestedTypes(Declared).SelectMany(Within));

    /// <summary>For a lambda, a local function or a step in C#, its member, and the letter in its name that says which it is.</summary>
    public static (Type Type, string Member, char Kind)? OriginOf(MethodBase method)
    {
        string name = method.Name == "MoveNext" ? method.DeclaringType.Name : method.Name;
        int end = name.IndexOf('>');
        Type? type = method.DeclaringType;
        while (type is { IsNested: true } && type.Name[0] == '<')
        {
            type = type.DeclaringType;
        }

        return type is not null && name[0] == '<' && end > 1 && end + 1 < name.Length
            ? (type, name.Substring(0, end).TrimStart('<'), name[end + 1])
            : null;
    }
}
