using Microsoft.Extensions.DependencyInjection;
using Shop.Aspects;
using Shop.Domain;
using Weft;

[assembly: Transactional(DerivedFrom = typeof(IHandler<,>), Members = Members.Public | Members.Methods)]
[assembly: Measured(DerivedFrom = typeof(IHandler<,>))]

namespace Shop.Domain;

public static class Setup
{
    public static IServiceCollection AddShop(this IServiceCollection services) => services
        .AddSingleton<Database>()
        .AddSingleton<Stock>()
        .AddSingleton<Bank>()
        .AddSingleton<Payments>()
        .AddSingleton<ICatalog, Catalog>()
        .AddScoped<IHandler<PlaceOrder, Receipt>, Checkout>()
        .AddScoped<IHandler<Restock, int>, Restocking>();
}
