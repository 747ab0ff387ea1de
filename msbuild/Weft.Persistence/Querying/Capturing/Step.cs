using System.Collections;
using System.Diagnostics.CodeAnalysis;
using System.Linq.Expressions;
using Weft.Persistence.Mapping;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Querying;

/// <summary>The use of a query operator, whichever class declares it.</summary>
internal sealed class Step(string name, Expression source, Type type, params Expression[] arguments) : Expression
{
    public string Name => name;

    public Expression Source => source;

    public Expression[] Arguments => arguments;

    public override Type Type => type;

    public override ExpressionType NodeType => ExpressionType.Extension;

    public Type ElementType => ElementOf(type);

    [UnconditionalSuppressMessage("Trimming", "IL2070", Justification = "IEnumerable<T> stays on every type, as this library uses it.")]
    public static Type ElementOf(Type sequence) => sequence.GetInterfaces().Prepend(sequence)
        .FirstOrDefault(it => it.IsGenericType && it.GetGenericTypeDefinition() == typeof(IEnumerable<>))?.GenericTypeArguments[0] ?? typeof(object);

    /// <summary>Null for a method that is no operator.</summary>
    public static Step? Of(MethodCallExpression call)
    {
        Type owner = call.Method.DeclaringType!;
        bool isOperator = call.Object is null
            ? owner == typeof(Queryable) || owner == typeof(Enumerable) || owner == typeof(QueryOperators)
                || (owner.FullName == "System.MemoryExtensions" && call.Method.Name is "Contains" or "SequenceEqual")
            : typeof(IEnumerable).IsAssignableFrom(owner)
                && (owner.Assembly == typeof(Step).Assembly || owner.Namespace?.StartsWith("System.Collections", StringComparison.Ordinal) == true);
        Expression[] operands = isOperator ? [.. Calls.Operands(call).Select(it => it is UnaryExpression { NodeType: ExpressionType.Quote } quote ? quote.Operand : it)] : [];
        return operands.Length == 0 ? null : new Step(call.Method.Name, operands[0], call.Type, [.. operands.Skip(1)]);
    }

    public LambdaExpression Lambda(int index) => index >= arguments.Length
        ? throw Operators.Unknown(this)
        : arguments[index] as LambdaExpression ?? throw new Refusal($"'{arguments[index]}' is not a lambda. Declare a delegate as an Expression<Func<...>>");

    public override string ToString() => $"{source}.{name}({string.Join<Expression>(", ", arguments)})";

    protected override Expression VisitChildren(ExpressionVisitor visitor)
    {
        Expression visitedSource = visitor.Visit(source);
        Expression[] visited = arguments;
        for (int index = 0; index < arguments.Length; index++)
        {
            Expression argument = visitor.Visit(arguments[index]);
            if (argument != arguments[index])
            {
                visited = visited == arguments ? [.. arguments] : visited;
                visited[index] = argument;
            }
        }

        return visitedSource == source && visited == arguments ? this : new Step(name, visitedSource, type, visited);
    }
}

/// <summary>Where a query starts: a class's table, or the user's SQL. In a translation, which managers share, it has no tracker.</summary>
internal sealed class Root(Tracker? tracker, ClassMap map, Type type, string? format, params Expression[] values) : Expression
{
    public Tracker? Tracker => tracker;

    public ClassMap Map => map;

    public string? Format => format;

    public Expression[] Values => values;

    public override Type Type => type;

    public override ExpressionType NodeType => ExpressionType.Extension;

    public override string ToString() => $"{(format is null ? "Query" : "FromSql")}<{map.Type.Name}>()";

    protected override Expression VisitChildren(ExpressionVisitor visitor) => this;
}

/// <summary>Stands where the query has a value, so that its translation serves any other value too.</summary>
internal sealed class ValueSlot(SqlValue value, Type type, string description) : Expression
{
    public SqlValue Value => value;

    public override Type Type => type;

    public override ExpressionType NodeType => ExpressionType.Extension;

    public override string ToString() => description;

    protected override Expression VisitChildren(ExpressionVisitor visitor) => this;
}
