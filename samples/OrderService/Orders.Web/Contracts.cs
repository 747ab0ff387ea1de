using System.ComponentModel.DataAnnotations;
using Orders.Model;

namespace Orders.Web;

public record NewCustomer([StringLength(80)] string Name);

public record NewProduct([StringLength(20)] string Sku, [Range(0.0, 1e6)] decimal Price, [Range(0, int.MaxValue)] int Stock);

public record NewOrder(long Customer, DateOnly? Placed, [Length(1, 100)] NewLine[] Lines) : IValidatableObject
{
    public IEnumerable<ValidationResult> Validate(ValidationContext validationContext) =>
        Lines.Any(line => line is null) ? [new("A line cannot be null.", [nameof(Lines)])] : [];
}

public record NewLine(string Sku, [Range(1, 1000)] int Count);

public record OrderChange([Required] OrderStatus? Status, [StringLength(200)] string? Remark);

public record OrderView(long Id, string Customer, OrderStatus Status, string? Remark, LineView[] Lines)
{
    public static OrderView Of(Order order) =>
        new(order.Id.Value, order.Customer.Name, order.Status, order.Remark, [.. order.Lines.Select(LineView.Of)]);
}

public record LineView(int Number, string Sku, int Count, decimal Price)
{
    public static LineView Of(OrderLine line) => new(line.Number, line.Product.Sku, line.Count, line.Price);
}

public record OrderPage(int Total, OrderView[] Orders);

public record Revenue(int Month, string Sku, int Sold, decimal Total);
