using Microsoft.AspNetCore.Mvc;
using Shop.Domain;

namespace Shop.Web;

[ApiController]
[Route("orders")]
public sealed class OrdersController(IHandler<PlaceOrder, Receipt> checkout) : ControllerBase
{
    [HttpPost]
    public Task<Receipt> Place(PlaceOrder order, CancellationToken token) => checkout.Handle(order, token);
}
