using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>What a C# expression is in terms of SQL: one value, an object of several, or a sequence.</summary>
internal abstract class Shape
{
    /// <summary>The same, as another select sees it.</summary>
    public abstract Shape Moved(Mover mover);
}

/// <summary>Takes shapes out of a select: through a derived table, as the keys of its groups, or as subqueries.</summary>
internal sealed class Mover(SqlSelect home, Func<SqlNode, SqlNode> move)
{
    /// <summary>Where the moved objects join the tables that they need.</summary>
    public SqlSelect Home => home;

    /// <summary>If set, all columns of this select's objects can be moved. Otherwise only their keys are.</summary>
    public SqlSelect? From { get; set; }

    /// <summary>Whether the moved values decide which rows are equal.</summary>
    public bool Compares { get; set; }

    public SqlNode Move(SqlNode node) => node switch
    {
        SqlPrecise precise when Compares => move(precise.Number),
        SqlPrecise precise => new SqlPrecise(move(precise.Number), move(precise.Exact)),
        _ => move(node),
    };

    /// <summary>For a branch, whose values must not count in the rows that take the other one.</summary>
    public Mover Under(SqlNode test) =>
        Compares ? new(home, node => node is SqlValue ? node : move(Nodes.When(test, node))) { Compares = true } : this;
}

/// <summary>A <c>new</c>, with a part for each of its arguments, elements and assigned members.</summary>
internal sealed class ConstructedShape(Expression creation, Shape[] parts) : Shape
{
    public Expression Creation => creation;

    public Shape[] Parts => parts;

    public NewExpression? Constructor => creation as NewExpression ?? (creation as MemberInitExpression)?.NewExpression;

    public IEnumerable<MemberBinding> Bindings => (creation as MemberInitExpression)?.Bindings ?? Enumerable.Empty<MemberBinding>();

    public static IEnumerable<Expression> PartsOf(Expression creation) => creation switch
    {
        NewExpression call => call.Arguments,
        NewArrayExpression array => array.Expressions,
        MemberInitExpression init => init.NewExpression.Arguments.Concat(init.Bindings.Select(
            it => (it as MemberAssignment)?.Expression ?? throw new Refusal($"it fills {it.Member.Name} in place of assigning it"))),
        _ => throw new ArgumentOutOfRangeException(nameof(creation)),
    };

    public bool IsBuiltLike(ConstructedShape other) =>
        creation.Type == other.Creation.Type && parts.Length == other.Parts.Length && Equals(Constructor?.Constructor, other.Constructor?.Constructor)
        && Bindings.Select(it => it.Member).SequenceEqual(other.Bindings.Select(it => it.Member));

    public override Shape Moved(Mover mover) => new ConstructedShape(creation, Array.ConvertAll(parts, it => it.Moved(mover)));
}

/// <summary>A struct or an embedded class, with a cell for each of its columns.</summary>
internal sealed class EmbeddedShape(EmbeddedMember member, SqlTable table, SqlNode[] cells, bool isOptional) : Shape
{
    public EmbeddedMember Member => member;

    public SqlTable Table => table;

    public SqlNode[] Cells => cells;

    /// <summary>Whether it, or what holds it, can be missing.</summary>
    public bool IsOptional => isOptional;

    public override Shape Moved(Mover mover) => new EmbeddedShape(member, table, Array.ConvertAll(cells, mover.Move), isOptional);
}

/// <summary>One of two objects.</summary>
internal sealed class ChoiceShape(SqlNode test, Shape then, Shape otherwise) : Shape
{
    public SqlNode Test { get; } = Nodes.Decided(test);

    public Shape Then => then;

    public Shape Otherwise => otherwise;

    public SqlNode Holds(Func<Shape, SqlNode> condition) =>
        Nodes.Or(Nodes.And(Test, condition(then)), Nodes.And(Nodes.Not(Test), condition(otherwise)));

    public override Shape Moved(Mover mover) =>
        new ChoiceShape(mover.Move(Test), then.Moved(mover.Under(Test)), otherwise.Moved(mover.Under(Nodes.Not(Test))));
}
