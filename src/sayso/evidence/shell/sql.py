"""The statements that a database client is told to run."""

import re

from sayso.evidence.shell.arguments import names
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.programs import name_of

SQL_CLIENTS = names(
    """psql pgcli mysql mariadb mycli sqlite3 sqlite litecli duckdb sqlcmd sqlplus clickhouse clickhouse-client cqlsh
    cockroach snowsql trino usql bq turso wrangler influx invoke-sqlcmd manage.py prisma supabase"""
)
_STRINGS_AND_COMMENTS = re.compile(r"'[^']*+'|--[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_OPTION = re.compile(r"--[\w-]+=|-[ceqQ](?=\w+\s)")
_CHANGES = re.compile(r"(?:insert|update|delete|drop|truncate|alter|create|grant|revoke|replace|merge) ")


def statements(command: Command, piped: str = "") -> list[str]:
    """In lower case, with single spaces, and without comments or the text of strings."""
    if name_of(command) not in SQL_CLIENTS:
        return []
    arguments = [arg[option.end() :] if (option := _OPTION.match(arg)) else arg for arg in command.argv[1:]]
    found = []
    for text in (*arguments, command.stdin, piped):
        code = _STRINGS_AND_COMMENTS.sub(lambda skipped: "''" if skipped[0][0] == "'" else " ", text)
        code = re.sub(r"(?m)^[.\\].*", ";", code)  # the client's own commands end with their line
        found += [" ".join(words) for statement in code.lower().split(";") if (words := statement.split())]
    return found


def changes_data(command: Command) -> bool:
    return any(_CHANGES.match(statement) for statement in statements(command))
