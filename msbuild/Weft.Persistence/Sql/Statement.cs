using System.Data;
using System.Data.Common;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>A command that can run many times.</summary>
internal sealed class Statement : IDisposable
{
    private readonly DbParameter[] parameters;
    private List<ColumnForm> forms = [];

    public Statement(DbCommand command, SqlText sql)
    {
        Command = command;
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

    public void Bind(SqlText sql)
    {
        forms = sql.Parameters;
        for (int index = 0; index < forms.Count; index++)
        {
            Bind(index, sql.Arguments[index]);
        }
    }

    public void Bind(int index, object? value)
    {
        object encoded = value is null ? DBNull.Value : forms[index].Encode(value);
        parameters[index].DbType = encoded switch
        {
            long => DbType.Int64,
            double => DbType.Double,
            byte[] => DbType.Binary,
            _ => forms[index].Column.Kind == ValueKind.Bytes ? DbType.Binary : DbType.String,
        };
        parameters[index].Value = encoded;
    }

    public void Dispose() => Command.Dispose();
}
