namespace Weft.Persistence.Querying;

/// <summary>The rows of two sequences, one after the other.</summary>
internal static class Sets
{
    public static SqlSelect Concat(Sequence first, Sequence second, QueryFunctions functions)
    {
        (SqlSelect left, SqlSelect right) = (Nesting.Numbered(first.Open(), functions), Nesting.Numbered(second.Open(), functions));
        var table = new DerivedSource(left, right);
        var select = new SqlSelect(table);
        select.Order.Add(new Ordering(table.Add(Nodes.Number(0), Nodes.Number(1)), isIdentity: true));
        select.Order.Add(new Ordering(table.Add(left.Marker.InFormOf(null).As(typeof(long)), right.Marker), isIdentity: true));
        select.Shape = Either(left.Shape, right.Shape);
        return select;

        Shape Either(Shape one, Shape other) => (one, other) switch
        {
            (ConvertedShape a, ConvertedShape b) when a.IsLike(b) => a.With(Cell(a.Stored, b.Stored)),
            _ when (Comparisons.AsSingle(one), Comparisons.AsSingle(other)) is (SqlNode a, SqlNode b) && a.Type == b.Type => Cell(a, b),
            (EntityShape a, EntityShape b) when a.Map.Table == b.Map.Table =>
                new EntityShape(Common(a.Map, b.Map), select, [.. a.Key.Zip(b.Key, (x, y) => table.Add(x, y))]).Including([.. a.Includes, .. b.Includes]),
            (ConstructedShape a, ConstructedShape b) when a.IsBuiltLike(b) => new ConstructedShape(a.Creation, [.. a.Parts.Zip(b.Parts, Either)]),
            (EmbeddedShape a, EmbeddedShape b) when a.Member == b.Member =>
                new EmbeddedShape(a.Member, a.Table, [.. a.Cells.Zip(b.Cells, Cell)], a.IsOptional || b.IsOptional),
            _ => throw new Refusal("both sides must give single values, objects of one table, or the same new with such parts"),
        };

        SqlNode Cell(SqlNode one, SqlNode other)
        {
            (one, other) = Choices.InOneForm(one, other, functions);
            return table.Add(one, other);
        }
    }

    private static Mapping.ClassMap Common(Mapping.ClassMap one, Mapping.ClassMap other) =>
        one.Type.IsAssignableFrom(other.Type) ? one : Common(one.Parent!, other);
}
