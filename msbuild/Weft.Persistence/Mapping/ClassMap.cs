using System.Linq.Expressions;
using System.Reflection;
using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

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

    /// <summary>All but the key and the version.</summary>
    public DataMember[] Data { get; private set; } = [];

    /// <summary>One for each of <see cref="Data"/>.</summary>
    public FieldLoad[] Loads { get; private set; } = [];

    /// <summary>With those that have no field, and only store another class's list.</summary>
    public Reference[] References { get; private set; } = [];

    public ListMember[] Lists { get; private set; } = [];

    /// <summary>The columns of <see cref="Data"/> and <see cref="References"/>, but for those of the key.</summary>
    public Column[] Columns { get; private set; } = [];

    /// <summary>The columns whose values a save checks.</summary>
    public Column[] Checked { get; private set; } = [];

    /// <summary>The members that have a column which the database fills.</summary>
    public DataMember[] Filled { get; private set; } = [];

    /// <summary>The references that share a column with the key.</summary>
    public Reference[] KeyReferences { get; private set; } = [];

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
        Data = [.. Fields.OfType<DataMember>().Where(member => member is not ScalarMember { Column: Column own } || !(own.IsKey || own == Table.Version))];
        Loads = Array.ConvertAll(Data, member => new FieldLoad(member));
        References = [.. Fields.OfType<Reference>(), .. Hidden];
        Lists = [.. Fields.OfType<ListMember>()];
        IEnumerable<Column> all = Data.SelectMany(member => member.Columns).Concat(References.SelectMany(it => it.Columns.Columns));
        Columns = [.. all.Distinct().Where(column => !column.IsKey).OrderBy(column => column.Ordinal)];
        Checked = [.. Table.Key.Columns.Concat(Columns).Where(column => column.IsRequired || column.MaxLength < int.MaxValue)];
        Filled = Array.FindAll(Data, member => member.Columns.Exists(column => column.Source != ValueSource.Member));
        KeyReferences = Array.FindAll(References, reference => reference.IsInKey);
        Array.ForEach(Filled, member => member.HasReadOnlyColumn = member.Columns.Exists(column => column.Source == ValueSource.Database));
    }

    public void CheckWritable()
    {
        if (Table.IsReadOnly)
        {
            throw new PersistenceException($"A {Name} cannot be added, changed or deleted, since the mapping has its class as readOnly.");
        }
    }
}
