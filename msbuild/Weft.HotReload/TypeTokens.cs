using System.Reflection;

namespace Weft.HotReload;

/// <summary>Reflection gives the type that a handler catches, but not its token.</summary>
internal sealed class TypeTokens(Module module, Baseline baseline)
{
    private readonly Dictionary<Type, int> known = [];

    public int Of(Type type, Code context)
    {
        bool isSpec = type.IsGenericType || type.IsGenericParameter;
        if (!isSpec && type.Module == module)
        {
            return type.MetadataToken;
        }

        // What a type parameter's token means depends on the method.
        if (!known.TryGetValue(type, out int token) || Resolve(token, context) != type)
        {
            known[type] = token = Search(isSpec ? Baseline.TypeSpec : Baseline.TypeRef, type, context);
        }

        return token;
    }

    /// <summary>An edit brings its own references, so those of the file need not be loaded.</summary>
    private int Search(int table, Type type, Code context)
    {
        for (int token = (table << 24) + baseline.RowCount(table) + 1; ; token++)
        {
            try
            {
                if (Resolve(token, context) == type)
                {
                    return token;
                }
            }
            catch (ArgumentOutOfRangeException)
            {
                throw new NotSupportedException($"the edit has no token for {type}");
            }
        }
    }

    private Type? Resolve(int token, Code context)
    {
        try
        {
            return module.ResolveType(token, context.TypeArguments, context.MethodArguments);
        }
        catch (Exception failure) when (failure is not ArgumentOutOfRangeException)
        {
            // It belongs to another generic method, or to an assembly that is not there.
            return null;
        }
    }
}
