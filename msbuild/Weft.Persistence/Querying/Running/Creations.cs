using System.Diagnostics.CodeAnalysis;
using System.Linq.Expressions;
using System.Reflection;

namespace Weft.Persistence.Querying;

/// <summary>Makes the objects and collections of a result. It uses reflection, which costs a new query nothing to start.</summary>
internal static class Creations
{
    /// <summary>Takes the constructor's arguments and then the members' values; or, without a constructor call, an array's elements.</summary>
    [UnconditionalSuppressMessage("Trimming", "IL2072", Justification = "Only a struct is made without a constructor.")]
    public static Func<object?[], object> Of(Type type, NewExpression? creation, MemberInfo[] members)
    {
        if (creation is null)
        {
            Func<object?, IEnumerable<object?>, object> collect = CollectionOf(type);
            return values => collect(null, values);
        }

        (ConstructorInfo? constructor, int count) = (creation.Constructor, creation.Arguments.Count);
        Func<object?[], object> create = values =>
        {
            object created = constructor?.Invoke(count == values.Length ? values : [.. values.Take(count)]) ?? Activator.CreateInstance(creation.Type);
            for (int index = 0; index < members.Length; index++)
            {
                (members[index] as FieldInfo)?.SetValue(created, values[count + index]);
                (members[index] as PropertyInfo)?.SetValue(created, values[count + index]);
            }

            return created;
        };
        return values => Evaluator.Unwrapping(create, values)!;
    }

    /// <summary>Takes a key, which only a group has, and the items.</summary>
    public static Func<object?, IEnumerable<object?>, object> CollectionOf(Type type)
    {
        bool isGroup = type.IsGenericType && type.GetGenericTypeDefinition() == typeof(IGrouping<,>);
        Type maker = typeof(Collections<,>).MakeGenericType(isGroup ? type.GenericTypeArguments[0] : typeof(object), Step.ElementOf(type));
        return ((ICollections)Activator.CreateInstance(maker)).Of(type);
    }

    private interface ICollections
    {
        Func<object?, IEnumerable<object?>, object> Of(Type type);
    }

    private sealed class Collections<TKey, T> : ICollections
    {
        public Func<object?, IEnumerable<object?>, object> Of(Type type) =>
            type.IsAssignableFrom(typeof(List<T>)) ? (_, items) => items.Cast<T>().ToList()
            : type == typeof(T[]) ? (_, items) => items.Cast<T>().ToArray()
            : type == typeof(HashSet<T>) ? (_, items) => new HashSet<T>(items.Cast<T>())
            : type == typeof(IGrouping<TKey, T>) ? (key, items) => new Group((TKey)key!, [.. items.Cast<T>()])
            : type == typeof(IOrderedEnumerable<T>) ? (_, items) => new Sorted([.. items.Cast<T>()])
            : throw new Refusal($"a result cannot hold a {type.Name}. End that part with ToList");

        private sealed class Group(TKey key, List<T> items) : List<T>(items), IGrouping<TKey, T>
        {
            public TKey Key => key;
        }

        private sealed class Sorted(List<T> items) : List<T>(items), IOrderedEnumerable<T>
        {
            public IOrderedEnumerable<T> CreateOrderedEnumerable<TOther>(Func<T, TOther> keySelector, IComparer<TOther> comparer, bool descending) =>
                throw new NotSupportedException("The database has sorted this list, so its ties are not known. Put the ThenBy into the query.");
        }
    }
}
