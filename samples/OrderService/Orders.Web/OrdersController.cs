using System.ComponentModel.DataAnnotations;
using System.Data.Common;
using Microsoft.AspNetCore.Mvc;
using Orders.Model;
using Weft.Persistence;

namespace Orders.Web;

[ApiController, Route("orders")]
public class OrdersController(PersistenceManager manager, DbConnection connection) : ControllerBase
{
    [HttpGet]
    public async Task<OrderPage> List(
        CancellationToken token, OrderStatus? status, [Range(1, 1_000_000)] int page = 1, [Range(1, 100)] int size = 20)
    {
        Query<Order> matching = manager.Query<Order>(order => status == null || order.Status == status);
        List<Order> orders = await WithDetails(matching)
            .OrderByDescending(order => order.Placed).Skip((page - 1) * size).Take(size).ToListAsync(token);
        return new(await matching.CountAsync(token), [.. orders.Select(OrderView.Of)]);
    }

    [HttpGet("{id:long}")]
    public async Task<ActionResult> Get(long id, CancellationToken token) =>
        await Load(new OrderId(id), token) is { } order ? Ok(Tagged(order)) : NotFound();

    [HttpGet("{id:long}/lines/{number:int}")]
    public async Task<ActionResult<LineView>> GetLine(long id, int number, CancellationToken token)
    {
        if (await manager.FindAsync<OrderLine>(ObjectId.Of(id, number), token) is not { } line)
        {
            return NotFound();
        }

        await manager.LoadAsync(line, it => it.Product, token);
        return LineView.Of(line);
    }

    [HttpPost]
    public async Task<ActionResult> Place(NewOrder request, CancellationToken token)
    {
        if (await manager.FindAsync<Customer>(request.Customer, token) is not { } customer)
        {
            return Problem($"There is no customer {request.Customer}.", statusCode: StatusCodes.Status400BadRequest);
        }

        List<string> skus = [.. request.Lines.Select(line => line.Sku)];
        Dictionary<string, Product> products =
            await manager.Query<Product>(product => skus.Contains(product.Sku)).ToDictionaryAsync(product => product.Sku, token);
        if (skus.Find(sku => !products.ContainsKey(sku)) is { } unknown)
        {
            return Problem($"There is no product '{unknown}'.", statusCode: StatusCodes.Status400BadRequest);
        }

        await using DbTransaction transaction = await connection.BeginTransactionAsync(token);
        manager.Transaction = transaction;
        var order = new Order { Customer = customer, Placed = request.Placed ?? DateOnly.FromDateTime(DateTime.UtcNow) };
        // All requests lock products in the same order, so that they cannot deadlock.
        foreach (NewLine line in request.Lines.OrderBy(line => line.Sku, StringComparer.Ordinal))
        {
            if (!await Stock.Reserve(transaction, line.Sku, line.Count, token))
            {
                return Problem($"There is not enough of '{line.Sku}'.", statusCode: StatusCodes.Status409Conflict);
            }

            order.Add(products[line.Sku], line.Count);
        }

        manager.Add(order);
        await manager.SaveAsync(token);
        await transaction.CommitAsync(token);
        return Created($"/orders/{order.Id.Value}", Tagged(order));
    }

    [HttpPut("{id:long}")]
    public async Task<ActionResult> Change(
        long id, OrderChange change, [FromHeader(Name = "If-Match")] string? tag, CancellationToken token)
    {
        if (await Load(new OrderId(id), token) is not { } order)
        {
            return NotFound();
        }

        if (!long.TryParse(tag?.Trim('"'), out long version))
        {
            return Problem("Send the order's ETag as If-Match.", statusCode: StatusCodes.Status428PreconditionRequired);
        }

        try
        {
            manager.ExpectVersion(order, version);
            order.Status = change.Status!.Value;
            order.Remark = change.Remark;
            await manager.SaveAsync(token);
            return Ok(Tagged(order));
        }
        catch (ConcurrencyException)
        {
            return Problem("The order has changed since you read it.", statusCode: StatusCodes.Status412PreconditionFailed);
        }
    }

    private static Query<Order> WithDetails(Query<Order> orders) =>
        orders.Include(order => order.Customer).Include(order => order.Lines).ThenInclude(line => line.Product);

    private async Task<Order?> Load(OrderId id, CancellationToken token) =>
        await WithDetails(manager.Query<Order>(order => order.Id == id)).SingleOrDefaultAsync(token);

    private OrderView Tagged(Order order)
    {
        Response.Headers.ETag = $"\"{manager.VersionOf(order)}\"";
        return OrderView.Of(order);
    }
}
