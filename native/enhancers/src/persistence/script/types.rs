//! The SQL types of columns.

use super::Dialect;
use crate::persistence::classes::Scalar;
use crate::persistence::mapping::{Column, GuidForm, Schema, Table};

/// The characters that an index of MariaDB can hold, at four bytes for each, with some room for other columns.
const INDEX_LENGTH: i32 = 750;

/// Longer `varchar`s would soon fill the 64 KB that MariaDB has for a row.
const MARIADB_VARCHAR: i32 = 255;
const POSTGRESQL_VARCHAR: i32 = 10 << 20;

/// A foreign key has the type of its key, as MariaDB demands.
pub(super) fn declared(
    schema: &Schema,
    (table, ordinal): (&Table, usize),
    dialect: Dialect,
) -> String {
    let column = &table.columns[ordinal];
    if let Some(own) = own_type(schema, column, dialect) {
        return own.to_owned();
    }
    let scalar = match (
        dialect,
        schema.origins(column).last().unwrap_or(column).scalar,
        schema.sqlite_guids,
    ) {
        (Dialect::Sqlite, Scalar::Guid, GuidForm::Bytes) => Scalar::Bytes,
        (_, scalar, _) => scalar,
    };
    let length = schema.origins(column).find_map(|it| it.max_length);
    let length = match (dialect, scalar) {
        (Dialect::PostgreSql, Scalar::Text) => length.filter(|&it| it <= POSTGRESQL_VARCHAR),
        (Dialect::MariaDb, Scalar::Text | Scalar::Bytes) => match widest_index(table, ordinal) {
            0 => length.filter(|&it| it <= MARIADB_VARCHAR),
            count => length.or(Some(MARIADB_VARCHAR.min(INDEX_LENGTH / count))),
        },
        _ => None,
    };
    match length {
        Some(length) if scalar == Scalar::Bytes => format!("varbinary({length})"),
        Some(length) => format!("varchar({length})"),
        None => usual(scalar)[dialect as usize].to_owned(),
    }
}

/// The most columns of text or bytes in any key or index that has this one.
fn widest_index(table: &Table, ordinal: usize) -> i32 {
    let (keys, indexes) = (
        table.foreign_keys.iter().map(|it| &it.columns),
        table.indexes.iter().map(|it| &it.columns),
    );
    let all = keys.chain(indexes).chain([&table.key]).filter(|it| it.contains(&ordinal));
    let count = |columns: &Vec<usize>| {
        columns.iter().filter(|&&it| table.columns[it].scalar.has_length()).count()
    };
    all.map(count).max().unwrap_or(0) as i32
}

fn usual(scalar: Scalar) -> [&'static str; 3] {
    match scalar {
        Scalar::Int16 => ["INTEGER", "smallint", "smallint"],
        Scalar::Int32 => ["INTEGER", "integer", "int"],
        Scalar::Int64 | Scalar::TimeSpan => ["INTEGER", "bigint", "bigint"],
        Scalar::Boolean => ["INTEGER", "boolean", "boolean"],
        Scalar::Single => ["REAL", "real", "double"],
        Scalar::Double => ["REAL", "double precision", "double"],
        Scalar::Decimal => ["TEXT", "numeric", "decimal(65, 30)"],
        Scalar::Text => ["TEXT", "text", "longtext"],
        Scalar::Guid => ["TEXT", "uuid", "char(36)"],
        Scalar::DateTime => ["TEXT", "timestamp", "datetime(6)"],
        Scalar::DateTimeOffset => ["TEXT", "timestamptz", "datetime(6)"],
        Scalar::Date => ["TEXT", "date", "date"],
        Scalar::Time => ["TEXT", "time", "time(6)"],
        Scalar::Bytes => ["BLOB", "bytea", "longblob"],
    }
}

/// The type that the mapping gives the column, or the key that it holds.
fn own_type<'a>(schema: &'a Schema, column: &'a Column, dialect: Dialect) -> Option<&'a str> {
    let own = schema.origins(column).find_map(|it| it.sql_types[dialect as usize].as_deref())?;
    // These stand for a counter, which a column that refers to the key must not have.
    Some(match own.to_ascii_lowercase().as_str() {
        "serial" if dialect == Dialect::MariaDb => "bigint unsigned",
        "serial" => "integer",
        "bigserial" => "bigint",
        "smallserial" => "smallint",
        _ => own,
    })
}

/// The type to which PostgreSQL must cast a column's parameters, if the usual one will not do.
pub(in crate::persistence) fn parameter_cast(schema: &Schema, column: &Column) -> Option<String> {
    // A cast to a length cuts the value short in silence, where storing it fails.
    let parts = own_type(schema, column, Dialect::PostgreSql)?.split(['(', ')']).step_by(2);
    let unbounded = parts.collect::<String>().trim().to_owned();
    match unbounded.to_ascii_lowercase().as_str() {
        "char" | "character" => Some("bpchar".to_owned()),
        "bit" => Some("varbit".to_owned()),
        "smallint" | "integer" | "int" => Some("bigint".to_owned()),
        _ => Some(unbounded),
    }
}
