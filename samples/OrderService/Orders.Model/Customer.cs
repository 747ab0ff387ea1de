using System.ComponentModel.DataAnnotations;
using System.ComponentModel.DataAnnotations.Schema;
using Weft.Persistence;

namespace Orders.Model;

[Persistent, Table("customers")]
public class Customer
{
    public long Id { get; private set; }
    [MaxLength(80)] public required string Name { get; set; }
    [Relation] public IList<Order> Orders { get; private set; } = [];
}
