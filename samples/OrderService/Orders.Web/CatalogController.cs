using System.Data.Common;
using Microsoft.AspNetCore.Mvc;
using Orders.Model;
using Weft.Persistence;

namespace Orders.Web;

[ApiController]
public class CatalogController(PersistenceManager manager) : ControllerBase
{
    [HttpPost("customers")]
    public async Task<long> AddCustomer(NewCustomer request, CancellationToken token)
    {
        var customer = new Customer { Name = request.Name };
        manager.Add(customer);
        await manager.SaveAsync(token);
        return customer.Id;
    }

    [HttpPost("products")]
    public async Task<ActionResult> AddProduct(NewProduct request, CancellationToken token)
    {
        manager.Add(new Product { Sku = request.Sku, Price = request.Price, Stock = request.Stock });
        try
        {
            await manager.SaveAsync(token);
            return NoContent();
        }
        catch (DbException)
        {
            // Each provider has its own code for a duplicate key, so look for the row.
            if (await manager.Query<Product>().AnyAsync(it => it.Sku == request.Sku, token))
            {
                return Problem($"There is a product '{request.Sku}' already.", statusCode: StatusCodes.Status409Conflict);
            }

            throw;
        }
    }

    [HttpGet("products/{sku}")]
    public async Task<ActionResult<Product>> GetProduct(string sku, CancellationToken token) =>
        await manager.FindAsync<Product>(sku, token) is { } product ? product : NotFound();
}
