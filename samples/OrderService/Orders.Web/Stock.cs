using System.Data.Common;

namespace Orders.Web;

internal static class Stock
{
    /// <summary>Checks and lowers the stock in one statement, so that two orders for a product do not conflict.</summary>
    public static async Task<bool> Reserve(DbTransaction transaction, string sku, int count, CancellationToken token)
    {
        await using DbCommand command = transaction.Connection!.CreateCommand();
        command.Transaction = transaction;
        command.CommandText = "UPDATE products SET stock = stock - @count WHERE sku = @sku AND stock >= @count";
        AddParameter(command, "@sku", sku);
        AddParameter(command, "@count", count);
        return await command.ExecuteNonQueryAsync(token) == 1;
    }

    private static void AddParameter(DbCommand command, string name, object value)
    {
        DbParameter parameter = command.CreateParameter();
        parameter.ParameterName = name;
        parameter.Value = value;
        command.Parameters.Add(parameter);
    }
}
