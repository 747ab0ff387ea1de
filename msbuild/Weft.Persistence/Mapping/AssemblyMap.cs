using System.Reflection;
using System.Runtime.CompilerServices;
using Weft.Persistence.Generated;

namespace Weft.Persistence.Mapping;

/// <summary>The mapping that the enhancer compiled into an assembly. It never changes, and managers share it.</summary>
internal sealed class AssemblyMap
{
    private const int Contract = 3;
    private const string Cure =
        "Mark the class [Persistent], and build its project with the Weft.Persistence package and Weft turned on.";

    private static readonly ConditionalWeakTable<Assembly, AssemblyMap> Known = new();

    public Dictionary<Type, ClassMap> Classes { get; } = [];

    public List<(SqlDialect Dialect, string Table, string Sql)> Script { get; } = [];

    public IEnumerable<SqlTable> Tables =>
        Classes.Values.Select(map => map.Table).Distinct().SelectMany(table => table.WithLinks);

    public static AssemblyMap Of(Assembly assembly)
    {
        AssemblyMap map = Known.GetValue(assembly, Read);
        return map.Classes.Count > 0
            ? map
            : throw new PersistenceException($"{assembly.GetName().Name} has no enhanced persistent class. {Cure}");
    }

    public static ClassMap ClassOf(Type type) =>
        Known.GetValue(type.Assembly, Read).Classes.TryGetValue(type, out ClassMap? map)
            ? map
            : throw new PersistenceException($"{type} is not an enhanced persistent class. {Cure}");

    private static AssemblyMap Read(Assembly assembly)
    {
        var map = new AssemblyMap();
        if (assembly.GetCustomAttribute<MappingAttribute>() is MappingAttribute mapping)
        {
            if (mapping.Contract > Contract)
            {
                throw new PersistenceException(
                    $"{assembly.GetName().Name} was enhanced by a newer Weft. Update the Weft.Persistence package.");
            }

            var builder = new MappingBuilder(map);
            mapping.Describe(builder);
            builder.Finish();
        }

        return map;
    }
}
