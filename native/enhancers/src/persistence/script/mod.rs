//! The SQL that creates the tables.

mod types;

use rustc_hash::FxHashSet;
pub(super) use types::parameter_cast;

use super::GENERATED_MARK;
use super::classes::DeleteRule;
use super::mapping::{Column, ForeignKey, Names, Schema, Source, Table};

/// The numbers are those of `SqlDialect`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Sqlite = 0,
    PostgreSql = 1,
    MariaDb = 2,
}

impl Dialect {
    pub const ALL: [Self; 3] = [Self::Sqlite, Self::PostgreSql, Self::MariaDb];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "sqlite",
            Self::PostgreSql => "postgresql",
            Self::MariaDb => "mariadb",
        }
    }

    pub fn quoted(self, name: &str) -> String {
        match self {
            Self::MariaDb => format!("`{}`", name.replace('`', "``")),
            _ => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    /// SQLite has no schemas.
    fn schema(self, table: &Table) -> Option<&str> {
        table.schema().filter(|_| self != Self::Sqlite)
    }

    fn table(self, table: &Table) -> String {
        let schema = self.schema(table).map_or_else(String::new, |it| self.quoted(it) + ".");
        schema + &self.quoted(&table.name)
    }

    fn columns(self, table: &Table, columns: &[usize]) -> String {
        columns
            .iter()
            .map(|&it| self.quoted(&table.columns[it].name))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The mapping quotes names as the standard does, which MariaDB takes for text.
    fn expression(self, text: &str) -> String {
        let (mut result, mut rest) = (String::new(), text);
        while let Some(start) = rest.find(['\'', '"']) {
            let quote = &rest[start..=start];
            // A doubled quote ends one piece and starts the next.
            let mut end = start;
            while rest[end..].starts_with(quote) {
                end += rest[end + 1..].find(quote).map_or(rest.len() - end, |length| length + 2);
            }
            result += &rest[..start];
            result += &match quote {
                "\"" => self.quoted(&rest[start + 1..end - 1].replace("\"\"", "\"")),
                _ => rest[start..end].to_owned(),
            };
            rest = &rest[end..];
        }
        result + rest
    }
}

pub(super) struct Statement {
    /// The table that it helps to create.
    pub table: usize,
    pub sql: String,
}

pub(super) fn text(statements: &[Statement]) -> String {
    // Each table of a schema has the statement that creates that, since any of them may be the only one missing.
    let mut seen = FxHashSet::default();
    let distinct = statements.iter().filter(|it| seen.insert(&it.sql));
    let body: String = distinct.map(|statement| format!("\n{};\n", statement.sql)).collect();
    format!("-- {GENERATED_MARK} Edit the mapping instead.\n{body}")
}

pub(super) fn statements(schema: &Schema, dialect: Dialect) -> Vec<Statement> {
    // Indexes share their namespace with tables.
    let mut names = Names::default();
    for table in &schema.tables {
        let indexes = table.indexes.iter().filter_map(|it| it.name.as_ref());
        indexes.chain([&table.name]).for_each(|name| _ = names.claim(name));
    }
    let (mut tables, mut rest) = (Vec::new(), Vec::new());
    for (number, table) in schema.tables.iter().enumerate().filter(|it| !it.1.is_read_only) {
        let statement = |sql| Statement { table: number, sql };
        let writer = Writer { schema, table, dialect };
        // Even with IF NOT EXISTS, PostgreSQL wants the right to create one.
        if let Some(name) =
            dialect.schema(table).filter(|&it| (it, dialect) != ("public", Dialect::PostgreSql))
        {
            tables.push(statement(format!("CREATE SCHEMA IF NOT EXISTS {}", dialect.quoted(name))));
        }
        tables.push(statement(writer.create_table()));
        rest.extend(writer.keys_and_indexes(&mut names).into_iter().map(statement));
    }
    tables.extend(rest);
    tables
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    schema: &'a Schema,
    table: &'a Table,
    dialect: Dialect,
}

impl<'a> Writer<'a> {
    fn create_table(self) -> String {
        let Self { table, dialect, .. } = self;
        let mut lines: Vec<_> =
            table.columns.iter().zip(0..).map(|(it, ordinal)| self.column(it, ordinal)).collect();
        if table.key.len() > 1 {
            lines.push(format!("PRIMARY KEY ({})", dialect.columns(table, &table.key)));
        }
        let longer =
            self.foreign_keys().filter(|it| dialect == Dialect::Sqlite && it.columns.len() > 1);
        lines.extend(longer.map(|key| self.foreign_key(key)));
        let options = match dialect {
            Dialect::MariaDb => " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
            _ => "",
        };
        format!(
            "CREATE TABLE {} (\n    {}\n){options}",
            dialect.table(table),
            lines.join(",\n    ")
        )
    }

    fn column(self, column: &Column, ordinal: usize) -> String {
        let Self { schema, table, dialect } = self;
        let is_key = table.key == [ordinal];
        let is_counter = is_key && table.is_key_generated && column.scalar.is_integer();
        let sql_type = types::declared(schema, (table, ordinal), dialect);
        let required = if column.is_required { " NOT NULL" } else { "" };
        let definition = match (dialect, &column.source) {
            // Only this very type counts, and without AUTOINCREMENT a deleted key could come back.
            (Dialect::Sqlite, _) if is_counter => "INTEGER PRIMARY KEY AUTOINCREMENT".to_owned(),
            (Dialect::PostgreSql, _) if is_counter => {
                format!("{sql_type} GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY")
            }
            (Dialect::MariaDb, _) if is_counter => {
                format!("{sql_type} NOT NULL AUTO_INCREMENT PRIMARY KEY")
            }
            _ if is_key => format!("{sql_type} NOT NULL PRIMARY KEY"),
            _ if table.version_column == Some(ordinal) => format!("{sql_type} NOT NULL DEFAULT 0"),
            (_, Source::Insert(Some(default))) => {
                format!("{sql_type}{required} DEFAULT ({})", dialect.expression(default))
            }
            (_, Source::Database(Some(computed))) => {
                format!("{sql_type} GENERATED ALWAYS AS ({}) STORED", dialect.expression(computed))
            }
            _ => format!("{sql_type}{required}"),
        };
        let own =
            self.foreign_keys().filter(|it| dialect == Dialect::Sqlite && it.columns == [ordinal]);
        let targets: String = own.map(|key| self.references(key)).collect();
        format!("{} {definition}{targets}", dialect.quoted(&column.name))
    }

    /// In the order of their first columns.
    fn keys_and_indexes(self, names: &mut Names) -> Vec<String> {
        let Self { table, dialect, .. } = self;
        let (on, mut all) = (dialect.table(table), Vec::new());
        let mut name = |prefix: &str, columns: &[usize]| {
            let columns: Vec<_> =
                columns.iter().map(|&it| table.columns[it].name.as_str()).collect();
            names.unique(&format!("{prefix}_{}_{}", table.name, columns.join("_")))
        };
        // The servers want the other table to exist, which a cycle allows only afterwards.
        for key in self.foreign_keys().filter(|_| dialect != Dialect::Sqlite) {
            // The name that MariaDB would make up can be too long for it.
            let constraint = match dialect {
                Dialect::MariaDb => {
                    format!("CONSTRAINT {} ", dialect.quoted(&name("FK", &key.columns)))
                }
                _ => String::new(),
            };
            all.push((
                key.columns[0],
                format!("ALTER TABLE {on} ADD {constraint}{}", self.foreign_key(key)),
            ));
        }
        let mut indexes: Vec<_> =
            table.indexes.iter().map(|it| (it.name.clone(), &it.columns, it.is_unique)).collect();
        for key in &table.foreign_keys {
            if !indexes
                .iter()
                .map(|it| it.1)
                .chain([&table.key])
                .any(|it| it.starts_with(&key.columns))
            {
                indexes.push((None, &key.columns, false));
            }
        }
        indexes.sort_by_key(|it| it.1[0]);
        for (own, columns, is_unique) in indexes {
            let unique = if is_unique { "UNIQUE " } else { "" };
            let index = dialect.quoted(&own.unwrap_or_else(|| name("IX", columns)));
            all.push((
                columns[0],
                format!(
                    "CREATE {unique}INDEX {index} ON {on} ({})",
                    dialect.columns(table, columns)
                ),
            ));
        }
        all.sort_by_key(|it| it.0);
        all.into_iter().map(|it| it.1).collect()
    }

    /// None can lead to a view. Nor can one lead from another database of MariaDB to the connection's, whose name is not known.
    fn foreign_keys(self) -> impl Iterator<Item = &'a ForeignKey> {
        let is_elsewhere = self.dialect == Dialect::MariaDb && self.table.schema().is_some();
        self.table.foreign_keys.iter().filter(move |key| {
            let target = &self.schema.tables[key.target];
            !(target.is_read_only || is_elsewhere && target.schema().is_none())
        })
    }

    fn foreign_key(self, key: &ForeignKey) -> String {
        format!(
            "FOREIGN KEY ({}){}",
            self.dialect.columns(self.table, &key.columns),
            self.references(key)
        )
    }

    fn references(self, key: &ForeignKey) -> String {
        let Self { schema, table, dialect } = self;
        let is_free = |column: &usize| {
            let sharers = table.foreign_keys.iter().filter(|it| it.columns.contains(column));
            !table.columns[*column].is_required && sharers.count() == 1
        };
        let rule = match key.on_delete {
            Some(DeleteRule::Restrict) => " ON DELETE RESTRICT",
            Some(DeleteRule::Cascade) => " ON DELETE CASCADE",
            // The database would clear all of the key's columns, where the library clears only those that it may.
            Some(DeleteRule::SetNull) if key.columns.iter().all(is_free) => " ON DELETE SET NULL",
            // MariaDB reports a missing rule as RESTRICT.
            _ if dialect == Dialect::MariaDb => " ON DELETE NO ACTION",
            _ => "",
        };
        let target = &schema.tables[key.target];
        format!(
            " REFERENCES {} ({}){rule}",
            dialect.table(target),
            dialect.columns(target, &target.key)
        )
    }
}
