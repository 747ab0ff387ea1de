using System.Globalization;

namespace Weft.Authoring;

/// <summary>Chooses among the methods of one name.</summary>
/// <param name="wanted">The names of the parameters' types, with their type arguments or without. Null takes any.</param>
internal sealed class Overloads(string[]? wanted)
{
    /// <summary>Without parameter types, that is the method without parameters, or else the only one.</summary>
    public static T? Find<T>(string[] parameterTypes, Func<Overloads, T?> search)
        where T : Element => search(new Overloads(Element.NotNull(parameterTypes, nameof(parameterTypes))))
            ?? (parameterTypes.Length == 0 ? search(new Overloads(null)) : null);

    public static string[] Names(TypeRef first, TypeRef[] others) =>
        [.. Element.NotNull(others, nameof(others)).Prepend(first).Select(it => Spell(Element.NotNull(it, nameof(others)), [], true))];

    /// <param name="named">The candidates.</param>
    /// <param name="parameters">The types of one's parameters.</param>
    /// <param name="arguments">What stands for the type parameters of their type.</param>
    public T? Choose<T>(IEnumerable<T> named, Func<T, IEnumerable<TypeRef>> parameters, IReadOnlyList<TypeRef> arguments)
        where T : Element
    {
        bool IsNamed(TypeRef type, string name) => name == Spell(type, arguments, false) || name == Spell(type, arguments, true);
        bool Fits(TypeRef[] types) => wanted is null || (types.Length == wanted.Length && types.Zip(wanted, IsNamed).All(it => it));
        string List(T method) => $"({string.Join(", ", parameters(method).Select(it => Spell(it, arguments, true)))})";

        T[] found = [.. named.Where(method => Fits([.. parameters(method)]))];
        return found.Length <= 1 ? found.FirstOrDefault() : throw new ArgumentException(
            $"{found[0]} has several overloads: {string.Join(", ", found.Select(List))}. "
            + "Give FindMethod the parameters' types, by these names or as TypeRefs, or pick one from Methods.");
    }

    private static string Spell(TypeRef type, IReadOnlyList<TypeRef> arguments, bool withArguments)
    {
        string name = type.FullName;
        if (type.ElementType is TypeRef element)
        {
            return Spell(element, arguments, withArguments) + name.Substring(element.FullName.Length);
        }

        if (type.IsTypeParameter && !name.StartsWith("!!", StringComparison.Ordinal))
        {
            TypeRef? given = arguments.ElementAtOrDefault(int.Parse(name.Substring(1), CultureInfo.InvariantCulture));
            return given is null ? name : Spell(given, [], withArguments);
        }

        return withArguments && type.Arguments.Count > 0
            ? $"{name}<{string.Join(", ", type.Arguments.Select(it => Spell(it, arguments, true)))}>"
            : name;
    }
}
