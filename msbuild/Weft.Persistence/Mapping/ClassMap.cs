using System.Linq.Expressions;
using System.Reflection;
using Weft.Persistence.Generated;

namespace Weft.Persistence.Mapping;

/// <summary>A persistent class. Its members include the inherited ones.</summary>
internal sealed class ClassMap
{
    private readonly List<Reference> hidden = [];

    public ClassMap(Factory factory, Table table, ClassMap? parent, string tag)
    {
        (Factory, Table, Parent, Tag) = (factory, table, parent, tag);
        IsAbstract = factory.Type.IsAbstract;
        Fields = [.. parent?.Fields ?? []];
        table.Classes.Add(this);
    }

    public Factory Factory { get; }

    public Table Table { get; }

    public ClassMap? Parent { get; }

    /// <summary>What the table's class column holds for this class.</summary>
    public string Tag { get; }

    public bool IsAbstract { get; }

    public Type Type => Factory.Type;

    public string Name => Type.FullName;

    /// <summary>By the numbers that generated code uses.</summary>
    public List<Member> Fields { get; }

    /// <summary>All but the key.</summary>
    public DataMember[] Data { get; private set; } = [];

    /// <summary>With those that have no field, and only store another class's list.</summary>
    public Reference[] References { get; private set; } = [];

    public ListMember[] Lists { get; private set; } = [];

    /// <summary>The columns of <see cref="Data"/> and <see cref="References"/>.</summary>
    public Column[] Columns { get; private set; } = [];

    private IEnumerable<Reference> Hidden => hidden.Concat(Parent?.Hidden ?? []);

    public void Add(Member member)
    {
        member.Place(this, Fields.Count);
        Fields.Add(member);
    }

    public void AddHidden(Reference reference)
    {
        reference.Place(this, Member.NoField);
        hidden.Add(reference);
    }

    /// <summary>The relation that a lambda does nothing but return; null if there is none.</summary>
    public Member? RelationIn(LambdaExpression lambda)
    {
        MemberInfo? named = Uncast(lambda.Body) switch
        {
            MemberExpression access when Uncast(access.Expression) == lambda.Parameters[0] => access.Member,
            MethodCallExpression { Method.DeclaringType.Name: "QueryHelper", Arguments.Count: 1 } call
                when Uncast(call.Arguments[0]) == lambda.Parameters[0] => call.Method,
            _ => null,
        };
        return Fields.FindLast(member => member is not DataMember && (named is PropertyInfo ? member.IsReturnedBy(named.Name) : member.Name == named?.Name));

        static Expression? Uncast(Expression? it) => it is UnaryExpression { NodeType: ExpressionType.Convert } cast ? Uncast(cast.Operand) : it;
    }

    public void Finish()
    {
        Data = [.. Fields.OfType<DataMember>().Where(member => member != Table.KeyMember)];
        References = [.. Fields.OfType<Reference>(), .. Hidden];
        Lists = [.. Fields.OfType<ListMember>()];
        IEnumerable<Column> data = Data.SelectMany(member => Table.Columns.GetRange(member.First, member.Count));
        Columns = [.. data.Concat(References.Select(it => it.Column)).OrderBy(column => column.Ordinal)];
    }
}
