using System.ComponentModel.DataAnnotations;
using System.ComponentModel.DataAnnotations.Schema;
using Weft.Persistence;

namespace Orders.Model;

[Persistent, Table("products")]
public class Product
{
    [Key, Column("sku"), MaxLength(20)] public required string Sku { get; init; }
    [Column("price", TypeName = "decimal(10, 2)")] public decimal Price { get; set; }
    [Column("stock")] public int Stock { get; init; }
}
