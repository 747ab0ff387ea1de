using System.Data;
using System.Data.Common;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>A command that can run many times.</summary>
internal sealed class Statement : IDisposable
{
    private readonly Dialect dialect;
    private readonly DbParameter[] parameters;

    public Statement(DbCommand command, SqlText sql)
    {
        Command = command;
        dialect = sql.Dialect;
        command.CommandText = sql.ToString();
        parameters = new DbParameter[sql.Parameters.Count];
        for (int index = 0; index < parameters.Length; index++)
        {
            parameters[index] = command.CreateParameter();
            parameters[index].ParameterName = SqlText.ParameterName(index);
            command.Parameters.Add(parameters[index]);
        }
    }

    public DbCommand Command { get; }

    public void Bind(int index, Column column, object? value)
    {
        object encoded = value is null ? DBNull.Value : dialect.Encode(column, value);
        parameters[index].DbType = encoded switch
        {
            long => DbType.Int64,
            double => DbType.Double,
            byte[] => DbType.Binary,
            _ => column.Kind == ValueKind.Bytes ? DbType.Binary : DbType.String,
        };
        parameters[index].Value = encoded;
    }

    public void Dispose() => Command.Dispose();
}
