using System.Diagnostics.CodeAnalysis;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Fields and properties, of whatever has them. Those of a missing object are null, as with <c>?.</c>.</summary>
internal static class Members
{
    public static Shape Of(Shape owner, MemberExpression access, QueryFunctions functions)
    {
        if (Nullable.GetUnderlyingType(access.Expression!.Type) is null)
        {
            return Of(owner, access.Member, access.Type, functions);
        }

        return access.Member.Name == "HasValue" ? Nodes.Not(Comparisons.IsNull(owner)) : owner;
    }

    public static Shape Of(Shape owner, MemberInfo member, Type type, QueryFunctions functions) => owner switch
    {
        SqlValue { IsNull: true } => SqlValue.Null(type),
        SqlValue { Kind: null } value => value.Then(type, it => Evaluator.Read(member, it)).WithNulls(value.IsNullable || CanBeNull(type)),
        ChoiceShape choice => Choices.Choose(
            choice.Test, Of(choice.Then, member, type, functions), Of(choice.Otherwise, member, type, functions), functions),
        EntityShape entity => OfEntity(entity, member, functions),
        ConvertedShape converted => converted.Inner(member.Name),
        EmbeddedShape embedded => Data(
            (DataMember)Named(embedded.Member.Members, member), it => embedded.Cells[it.Ordinal - embedded.Member.First], embedded.Table, embedded.IsOptional, functions),
        ConstructedShape constructed => Given(constructed, member),
        GroupRows group when member.Name == "Key" => group.Key,
        Sequence rows when member.Name == "Count" => Aggregates.Count(rows, functions),
        SqlNode { Kind: ValueKind.Text } when member.Name == "Length" => functions.Length(functions.Computed(owner)),
        SqlNode node when Dates.IsTemporal(node) => Dates.Part(functions.Computed(node), member.Name, type, functions),
        _ => throw new Refusal($"SQL has nothing like {member.DeclaringType?.Name}.{member.Name}"),
    };

    /// <summary>A method stands for the member of its name: it is one of a <c>QueryHelper</c>.</summary>
    public static Member Named(IEnumerable<Member> members, MemberInfo named) =>
        members.LastOrDefault(member => named is PropertyInfo ? member.IsReturnedBy(named.Name) : member.Name == named.Name)
        ?? throw new Refusal($"{named.Name} is not a stored member, nor a property that only returns one");

    public static bool IsGenerated(MethodInfo? method) => method?.IsDefined(typeof(CompilerGeneratedAttribute)) == true;

    /// <summary>The member that keeps each argument of an anonymous type, a tuple or a positional record; null for any other.</summary>
    [UnconditionalSuppressMessage("Trimming", "IL2075", Justification = "Only a member that the query names matters, and the query keeps that.")]
    public static MemberInfo?[] HoldersOf(NewExpression creation)
    {
        Type type = creation.Type;
        if (creation.Members is not null)
        {
            return [.. creation.Members.Select(it => it is MethodInfo getter ? type.GetProperty(getter.Name.Substring("get_".Length)) : it)];
        }

        bool isTuple = type.IsGenericType && type.Namespace is "System" or "System.Collections.Generic";
        bool isRecord = type.GetMethods().Any(it => it.Name == "Deconstruct" && IsGenerated(it) && it.GetParameters().Length == creation.Arguments.Count);
        return Array.ConvertAll(creation.Constructor?.GetParameters() ?? [], parameter => parameter.Name is null ? null : type
            .GetMember(parameter.Name, BindingFlags.Public | BindingFlags.Instance | (isTuple ? BindingFlags.IgnoreCase : 0))
            .FirstOrDefault(it => isTuple || (isRecord && IsPlain(it))));
    }

    private static bool CanBeNull(Type type) => !type.IsValueType || Nullable.GetUnderlyingType(type) is not null;

    private static Shape OfEntity(EntityShape entity, MemberInfo named, QueryFunctions functions) => Named(entity.Map.Fields, named) switch
    {
        Reference reference => entity.Follow(reference),
        ListMember list => new ListRows(entity, list),
        Member member => Data((DataMember)member, entity.Cell, entity.Map.Table, entity.IsOptional, functions),
    };

    private static Shape Data(DataMember member, Func<Column, SqlNode> cell, SqlTable table, bool isOptional, QueryFunctions functions) => member switch
    {
        EmbeddedMember embedded => new EmbeddedShape(
            embedded, table, [.. table.Columns.GetRange(member.First, member.Count).Select(cell)], isOptional || embedded.IsNullable),
        ScalarMember scalar when cell(scalar.Column).WithNulls(isOptional || (scalar.IsNullable && !scalar.Column.IsKey)) is SqlNode stored =>
            scalar.Column.Converter is null ? stored : new ConvertedShape(stored, scalar, functions),
        _ => throw new Refusal($"{member.Name} has no column"),
    };

    /// <summary>Only where the member is sure to hold what it was given.</summary>
    private static Shape Given(ConstructedShape shape, MemberInfo member)
    {
        NewExpression creation = shape.Constructor ?? throw new Refusal("it is an array");
        int bound = shape.Bindings.Select(it => it.Member.Name).ToList().LastIndexOf(member.Name);
        int index = bound >= 0 && IsPlain(member) ? creation.Arguments.Count + bound : Array.FindIndex(HoldersOf(creation), it => it?.Name == member.Name);
        return index >= 0 ? shape.Parts[index] : throw new Refusal(
            $"only the code of {creation.Type.Name} knows what {member.Name} holds. Assign it in an initializer, or use a positional record");
    }

    private static bool IsPlain(MemberInfo? member) => member is FieldInfo || IsGenerated((member as PropertyInfo)?.GetMethod);
}
