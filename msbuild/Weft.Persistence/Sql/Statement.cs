using System.Data;
using System.Data.Common;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>A command that can run many times.</summary>
internal sealed class Statement : IDisposable
{
    private readonly DbParameter[] parameters;
    private List<ColumnForm> forms = [];

    public Statement(DbCommand command, string text, int parameterCount)
    {
        Command = command;
        command.CommandText = text;
        parameters = new DbParameter[parameterCount];
        for (int index = 0; index < parameters.Length; index++)
        {
            parameters[index] = command.CreateParameter();
            parameters[index].ParameterName = SqlText.ParameterName(index);
            command.Parameters.Add(parameters[index]);
        }
    }

    public DbCommand Command { get; }

    public long Runs { get; set; }

    public Statement Bind(SqlText sql)
    {
        forms = sql.Parameters;
        Bind(sql.Arguments);
        return this;
    }

    public void Bind(List<object?> arguments)
    {
        for (int index = 0; index < arguments.Count; index++)
        {
            Bind(index, arguments[index]);
        }
    }

    public void Dispose() => Command.Dispose();

    private void Bind(int index, object? value)
    {
        object encoded = value is null ? DBNull.Value : forms[index].Encode(value);
        DbParameter parameter = parameters[index];
        DbType type = encoded switch
        {
            string => DbType.String,
            long => DbType.Int64,
            double => DbType.Double,
            byte[] => DbType.Binary,

            // Another type would undo the preparing.
            _ when Runs > 0 => parameter.DbType,
            _ => forms[index].Column.Kind == ValueKind.Bytes ? DbType.Binary : DbType.String,
        };
        parameter.DbType = type;
        parameter.Value = encoded;
    }
}
