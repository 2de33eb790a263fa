"""Copies a whole database into an empty one of the same revision, whichever kind each is."""

import sqlalchemy as sa

ROWS_AT_ONCE = 2000
LARGE_TABLES = ("originals", "contents", "run_files")  # one row may hold many megabytes


def copy(source: sa.Connection, target: sa.Connection) -> None:
    """The tables are read from the databases, which may be older than this program."""
    theirs = _tables(source)
    for name, table in _tables(target).items():
        at_once = 8 if name in LARGE_TABLES else ROWS_AT_ONCE
        query = sa.select(theirs[name]).order_by(*theirs[name].primary_key)  # a run comes before its children
        for rows in source.execute(query.execution_options(yield_per=at_once)).mappings().partitions():
            target.execute(table.insert(), list(map(dict, rows)))
    _continue_counting(target, _counters(source))


def _tables(connection: sa.Connection) -> dict[str, sa.Table]:
    metadata = sa.MetaData()
    metadata.reflect(connection, only=lambda name, _: name != "alembic_version")
    for column in (column for table in metadata.sorted_tables for column in table.c):
        if isinstance(column.type, sa.JSON):
            column.type = sa.JSON(none_as_null=True)
    return {table.name: table for table in metadata.sorted_tables}


def _counters(connection: sa.Connection) -> dict[str, int]:
    """The highest number that each table has given out. A deleted row's must not come again."""
    if connection.dialect.name == "sqlite":
        return {row.name: row.seq for row in connection.exec_driver_sql("SELECT name, seq FROM sqlite_sequence")}
    query = "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema()"
    return {name.rsplit("_", 2)[0]: last for name, last in connection.exec_driver_sql(query) if last}


def _continue_counting(connection: sa.Connection, counters: dict[str, int]) -> None:
    tables = _tables(connection)
    for name, last in counters.items():
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (name,))
            connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))
        elif last:
            sequence = sa.func.pg_get_serial_sequence(name, tables[name].primary_key.columns[0].name)
            connection.execute(sa.select(sa.func.setval(sequence, last)))
