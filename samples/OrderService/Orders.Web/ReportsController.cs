using Microsoft.AspNetCore.Mvc;
using Orders.Model;
using Weft.Persistence;

namespace Orders.Web;

[ApiController]
public class ReportsController(PersistenceManager manager) : ControllerBase
{
    [HttpGet("revenue/{year:int}")]
    public Task<List<Revenue>> GetRevenue(int year, CancellationToken token) =>
        manager.Query<OrderLine>(line => line.Order.Placed.Year == year && line.Order.Status != OrderStatus.Cancelled)
            .GroupBy(line => new { line.Order.Placed.Month, line.Product.Sku })
            .OrderBy(sales => sales.Key.Month).ThenBy(sales => sales.Key.Sku)
            .Select(sales => new Revenue(
                sales.Key.Month, sales.Key.Sku, sales.Sum(line => line.Count), sales.Sum(line => line.Price * line.Count)))
            .ToListAsync(token);
}
