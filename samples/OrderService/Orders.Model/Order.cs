using System.ComponentModel.DataAnnotations;
using System.ComponentModel.DataAnnotations.Schema;
using Weft.Persistence;
using Weft.Persistence.Converters;

namespace Orders.Model;

public readonly record struct OrderId(long Value);

public enum OrderStatus { Open, Shipped, Cancelled }

[Persistent, Table("orders")]
public class Order
{
    public OrderId Id { get; private set; }
    [Relation] public required Customer Customer { get; init; }
    public DateOnly Placed { get; init; }
    [Converter("text")] public OrderStatus Status { get; set; }
    [MaxLength(200)] public string? Remark { get; set; }
    [Relation(Owned = true)] public IList<OrderLine> Lines { get; private set; } = [];

    public void Add(Product product, int count) =>
        Lines.Add(new() { Order = this, Number = Lines.Count + 1, Product = product, Count = count, Price = product.Price });
}

[Persistent, Table("order_lines")]
public class OrderLine
{
    [Key, Relation] public required Order Order { get; init; }
    [Key] public int Number { get; init; }
    [Relation] public required Product Product { get; init; }
    public int Count { get; init; }
    [Column(TypeName = "decimal(10, 2)")] public decimal Price { get; init; }
}
