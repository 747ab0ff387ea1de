using System.Collections.ObjectModel;
using System.Globalization;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence;

/// <summary>The value of an <see cref="ObjectId"/> that has several parts.</summary>
internal sealed class KeyParts(IList<object> parts) : ReadOnlyCollection<object>(parts)
{
    public static string[] Split(string text) => Array.ConvertAll(text.Split(','), part => part.Replace("%2C", ",").Replace("%25", "%"));

    /// <summary>One part, or a whole key of one part, in a form that can be read back.</summary>
    public static string Text(object? part) => Convert.ToString(
        part is null or long or string or Guid || Column.KindOf(part.GetType()) is null ? part : Values.ToDatabase(Column.ForValue(part.GetType()), part),
        CultureInfo.InvariantCulture) ?? "";

    public override bool Equals(object? obj) => obj is KeyParts other && this.SequenceEqual(other);

    public override int GetHashCode() => this.Aggregate(0, (hash, part) => unchecked((hash * -1521134295) + part.GetHashCode()));

    public override string ToString() => string.Join(",", this.Select(part => Text(part).Replace("%", "%25").Replace(",", "%2C")));
}
