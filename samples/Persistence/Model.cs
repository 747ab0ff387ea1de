using Weft.Persistence;

namespace Shop;

[Persistent]
public class Customer
{
    public string Name { get; set; } = "";

    [Relation(Owned = true)]
    public List<Order> Orders { get; set; } = [];
}

[Persistent]
public class Order(string product, decimal price)
{
    public string Product { get; } = product;

    public decimal Price { get; set; } = price;

    [Relation]
    public Customer? Customer { get; set; }
}
