//! Changes the store's views without harm to what users have built on them.
//!
//! PostgreSQL drops a view's grants with it, and does not drop one that another view reads. In
//! place, it can rename a view's columns and add some at the end, but remove or move none. So:
//!
//! - a new column goes at the end;
//! - if a column goes and nothing depends on the view, it is made anew and gets its grants again;
//! - if something depends on its other columns, the column stays, and is null;
//! - if something depends on that column, the run fails.

use crate::Fault;
use crate::backend::{Backend, ViewChange, quoted};

/// A temporary view, from which the catalog tells the types of a query's columns.
const PROBE: &str = "pg_temp.idemlink_probe";

/// A view's column, as the catalog has it.
#[derive(PartialEq)]
struct Column {
    /// Its name, in quotes.
    name: String,
    /// A null of its type and collation, in SQL. Neither of those can change in place.
    typed_null: String,
}

/// A user's view, function or the like that depends on one of the store's views.
struct Dependent {
    /// Its kind and name, as in "materialized view crm.homes".
    description: String,
    /// The column that it reads, in quotes. One that reads several is listed for each.
    column: Option<String>,
}

/// Makes or changes a view in this quoted schema.
pub(super) fn put(
    database: &mut dyn Backend,
    schema: &str,
    change: &ViewChange,
) -> Result<(), Fault> {
    let ViewChange { name, query, .. } = change;
    if change.old_name != *name {
        let old_view = format!("{schema}.{}", change.old_name);
        database.script(&format!("ALTER VIEW IF EXISTS {old_view} RENAME TO {name}"))?;
    }
    let view = format!("{schema}.{name}");
    let mut old_columns = columns_of(database, &view)?;
    if old_columns.is_empty() {
        return database.script(&format!("CREATE VIEW {view} AS {query}"));
    }
    rename_columns(database, &view, &mut old_columns, &change.renamed_columns)?;

    database.script(&format!("CREATE VIEW {PROBE} AS {query}"))?;
    let new_columns = columns_of(database, PROBE)?;
    database.script(&format!("DROP VIEW {PROBE}"))?;

    let dependents = dependents_of(database, &view)?;
    for column in old_columns.iter().filter(|old| !new_columns.contains(old)) {
        if dependents.is_empty() {
            return make_anew(database, &view, query, &new_columns);
        }
        let name_of_column = &column.name;
        if has_column(&new_columns, name_of_column) {
            let change = format!("change the type of the column {name_of_column} of {name}");
            check_unused(change, dependents.iter())?;
        } else if change.removed_columns.contains(name_of_column) {
            let all = dependents.iter();
            let readers = all.filter(|reader| reader.column.as_ref() == Some(name_of_column));
            let change = format!("remove the column {name_of_column} from {name}");
            check_unused(change, readers)?;
        }
    }
    let items = items_in_old_order(&old_columns, &new_columns).join(", ");
    database.script(&format!(
        "CREATE OR REPLACE VIEW {view} AS SELECT {items} FROM ({query}) q"
    ))
}

/// Drops a view of this quoted schema, unless something depends on it.
pub(super) fn remove(database: &mut dyn Backend, schema: &str, name: &str) -> Result<(), Fault> {
    let view = format!("{schema}.{name}");
    let dependents = dependents_of(database, &view)?;
    check_unused(format!("remove {name}"), dependents.iter())?;
    database.script(&format!("DROP VIEW IF EXISTS {view}"))
}

/// Fails if there is any dependent that the change would break.
fn check_unused<'d>(
    change: String,
    dependents: impl Iterator<Item = &'d Dependent>,
) -> Result<(), Fault> {
    let mut descriptions: Vec<&str> = dependents
        .map(|dependent| dependent.description.as_str())
        .collect();
    descriptions.dedup();
    if descriptions.is_empty() {
        return Ok(());
    }
    Err(Fault::ViewInUse {
        change,
        dependents: descriptions.join(", "),
    })
}

fn has_column(columns: &[Column], name: &str) -> bool {
    columns.iter().any(|column| column.name == name)
}

/// Renames columns of the view, and of the list that describes it. Other views know a column by its
/// number, so they go on reading it.
fn rename_columns(
    database: &mut dyn Backend,
    view: &str,
    columns: &mut [Column],
    renamed: &[(String, String)],
) -> Result<(), Fault> {
    for (old, new) in renamed {
        // A column that stayed as null may have the new name already.
        if has_column(columns, new) {
            let mut aside = new.clone();
            while has_column(columns, &aside) {
                aside.insert(1, '_');
            }
            rename_column(database, view, columns, new, &aside)?;
        }
        rename_column(database, view, columns, old, new)?;
    }
    Ok(())
}

fn rename_column(
    database: &mut dyn Backend,
    view: &str,
    columns: &mut [Column],
    old: &str,
    new: &str,
) -> Result<(), Fault> {
    let Some(column) = columns.iter_mut().find(|column| column.name == old) else {
        return Ok(());
    };
    new.clone_into(&mut column.name);
    database.script(&format!("ALTER TABLE {view} RENAME COLUMN {old} TO {new}"))
}

/// Returns a select list that has the old columns in their places, and then the added ones.
fn items_in_old_order(old_columns: &[Column], new_columns: &[Column]) -> Vec<String> {
    let mut items = Vec::new();
    for column in old_columns {
        items.push(if new_columns.contains(column) {
            column.name.clone()
        } else {
            format!("{} AS {}", column.typed_null, column.name)
        });
    }
    let added = new_columns.iter().filter(|new| !old_columns.contains(new));
    items.extend(added.map(|column| column.name.clone()));
    items
}

/// Drops and creates the view, and repeats the grants on it and on the columns that stay.
fn make_anew(
    database: &mut dyn Backend,
    view: &str,
    query: &str,
    new_columns: &[Column],
) -> Result<(), Fault> {
    const GRANTS: &str = "
        SELECT attname::text, format('GRANT %s %s ON %s TO %s %s',
            privilege_type, '(' || quote_ident(attname) || ')', $1,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
            CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM (
            SELECT NULL::name AS attname, relacl AS acl FROM pg_class WHERE oid = to_regclass($1)
            UNION ALL
            SELECT attname, attacl FROM pg_attribute WHERE attrelid = to_regclass($1)
        ) lists, aclexplode(acl)";
    let grants = database.collect(GRANTS, &[view.into()], |row| {
        Ok((row.text(0)?.map(quoted), row.required_string(1)?))
    })?;
    database.script(&format!("DROP VIEW {view}; CREATE VIEW {view} AS {query}"))?;
    for (column, statement) in grants {
        if column.is_none_or(|column| has_column(new_columns, &column)) {
            database.script(&statement)?;
        }
    }
    Ok(())
}

/// Returns a view's columns in order, or none if it is not there.
fn columns_of(database: &mut dyn Backend, view: &str) -> Result<Vec<Column>, Fault> {
    const COLUMNS: &str = "
        SELECT attname::text, concat('NULL::', format_type(atttypid, atttypmod),
            (SELECT ' COLLATE ' || quote_ident(collname) FROM pg_collation WHERE oid = attcollation))
        FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum";
    database.collect(COLUMNS, &[view.into()], |row| {
        Ok(Column {
            name: quoted(row.required(0)?),
            typed_null: row.required_string(1)?,
        })
    })
}

/// Returns all that depends on a view or on the type of its rows, in order of description.
fn dependents_of(database: &mut dyn Backend, view: &str) -> Result<Vec<Dependent>, Fault> {
    // A view depends on others through its rewrite rule, and that rule on the view itself.
    const DEPENDENTS: &str = "
        SELECT coalesce(pg_describe_object('pg_class'::regclass, r.ev_class, 0),
            pg_describe_object(d.classid, d.objid, 0)), a.attname::text
        FROM pg_class v
        JOIN pg_depend d ON (d.refclassid, d.refobjid)
            IN (('pg_class'::regclass, v.oid), ('pg_type'::regclass, v.reltype))
        LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        LEFT JOIN pg_attribute a ON a.attrelid = v.oid AND a.attnum = d.refobjsubid
        WHERE v.oid = to_regclass($1) AND d.deptype = 'n' AND r.ev_class IS DISTINCT FROM v.oid
        ORDER BY 1";
    database.collect(DEPENDENTS, &[view.into()], |row| {
        Ok(Dependent {
            description: row.required_string(0)?,
            column: row.text(1)?.map(quoted),
        })
    })
}
