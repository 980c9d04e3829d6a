"""Dropping, emptying or rewriting stored data, through a client, a framework or a migration tool."""

import re

from sayso.evidence.shell.programs import Use, any_matches
from sayso.evidence.shell.scripts import inline_source
from sayso.evidence.shell.sql import statements
from sayso.guard.dangerous.records import PlacedCommand, Rule
from sayso.guard.dangerous.targets import is_disposable

_DESTROYS = re.compile(
    r"""(?:drop\ (?:table|database|schema|user|role|owned|keyspace|tablespace|measurement)|truncate(?:\ table)?
        |alter\ table(?=\ .*\ drop\ (?!constraint|index|default|not\ null|foreign|primary|key|check)))
        \ (?:if\ exists\ )?(?P<name>[^\s(]\S*)""",
    re.VERBOSE,
)
_EVERY_ROW = re.compile(r"(?:delete from|update(?= \S+ set )) (?P<name>\S+)")
_NARROWED = re.compile(r" (?:where (?!(?:1 ?= ?1|true|1|id > 0|id is not null)$)|limit |join |using )")
_BULK_CALL = re.compile(
    r"""\.(?:dropDatabase|drop_database|drop|drop_all|flushall|flushdb)\((?:engine|bind=\w+)?\)
      | \.(?:deleteMany|delete_many|remove|updateMany)\(\s*\{\s*\}\s*[,)] | \.deleteMany\(\)
      | \b[A-Z]\w{0,60}+(?:\.all)?\.(?:delete_all|destroy_all)\b | \.objects\.all\(\)\.delete\(\) | ::truncate\(\)
      | \.exec(?:ute|utescript)?\(\s*['"]{1,3}\s*(?i:drop\ (?:table|database|schema)|truncate\ |delete\ from\ \w+;?['"])
      | (?i:match\ \(\w+\)\ detach\ delete)""",
    re.VERBOSE,
)
_CONSOLES = (Use("mongo|mongosh|cypher-shell"), Use("rails runner|r"), Use("manage.py shell*"), Use("artisan tinker"))
_TASK_RUNNERS = "rails|rake|npm|pnpm|yarn|bun|make|just|task|mix|sequelize*"
_WIPING_TASKS = "db[:_-]drop*|db[:_-]reset*|db[:_-]purge*|db[:_-]wipe*|db[:_-]nuke*|drop[_-]db*|reset[_-]db*"


def _destructive_statement(case: PlacedCommand) -> str | None:
    found = statements(case.command, case.piped_text)
    if found[-1:] == ["rollback"] and "commit" not in found:
        return None
    made = {name[1] for text in found if (name := re.match(r"create (?:temp\w* )table (\w+)", text))}
    for statement in found:
        loss = _DESTROYS.match(statement) or (not _NARROWED.search(statement) and _EVERY_ROW.match(statement))
        if loss and loss["name"] not in made and not is_disposable(loss["name"]):
            return statement[:80]
    return None


def _bulk_call(case: PlacedCommand) -> str | None:
    command = case.command
    is_console = any_matches(_CONSOLES, command)
    source = " ".join((*command.argv, command.stdin, case.piped_text)) if is_console else inline_source(command)
    call = _BULK_CALL.search(source)
    return call[0].lstrip(".") if call and ":memory:" not in source else None


def _deletes_matching_keys(case: PlacedCommand) -> bool:
    listings = [source for source in case.fed_by if source.program == case.program]
    return any(
        not source.given.values("--pattern") and source.given.operands[1:] in ((), ("*",)) for source in listings
    ) or any("*" in source.given.values("--pattern") for source in listings)


_BACKUP = "take a backup first, and check which database this is"

RULES = (
    Rule("database.sql", "runs `{}`, which loses data", "take a backup first; to change some rows, add WHERE",
         when=_destructive_statement, unless_disposable=True),
    Rule("database.script", "runs `{}`, which loses data", _BACKUP, when=_bulk_call, unless_disposable=True),
    Rule("database.drop", "drops or empties a database", _BACKUP, (
        Use("dropdb|dropuser|pg_dropcluster|pg_resetwal"), Use("mysqladmin ... drop"),
        Use("pg_restore", "-c|--clean -d|--dbname"), Use("mongorestore", "--drop"),
        Use("redis-cli|valkey-cli flushall|flushdb"), Use("redis-cli|valkey-cli shutdown nosave"),
        Use("etcdctl del", "--prefix|--from-key"), Use("rabbitmqctl reset|force_reset|purge_queue|delete_*"),
        Use("kafka-topics*|kafka-consumer-groups*", "--delete"), Use("kafka-delete-records*"), Use("celery ... purge"),
        Use("influx bucket delete"), Use("nodetool truncate*|decommission"),
    ), unless_disposable=True),
    Rule("database.keys", "deletes every key", _BACKUP, (Use("redis-cli|valkey-cli del|unlink"),),
         _deletes_matching_keys, unless_disposable=True),
    Rule("database.reset", "rebuilds the database, losing what is in it", "apply a forward migration", (
        Use(f"{_TASK_RUNNERS} ... {_WIPING_TASKS}|db:schema:load|db:truncate_all|db:migrate:reset|db:seed:replant"),
        Use(f"{_TASK_RUNNERS} ... ecto.drop|ecto.reset|db:migrate:undo:all"),
        Use("rails|rake db:migrate version=0"),
        Use("manage.py|django-admin flush|reset_db|reset_schema"), Use("manage.py|django-admin migrate * zero"),
        Use("artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe"),
        Use("console doctrine:database:drop|doctrine:schema:drop|doctrine:fixtures:load", unless="--append"),
        Use("prisma|supabase|diesel|sqlx migrate|db|database reset|drop"), Use("pnpm|yarn prisma migrate reset"),
        Use("*", "--accept-data-loss|--force-reset"), Use("drizzle-kit push*", "--force"),
        Use("alembic|flask ... downgrade base", unless="--sql"), Use("knex migrate:rollback", "--all"),
        Use("typeorm* ... schema:drop"), Use("flyway ... clean"),
        Use("mvn|mvnw|gradle|gradlew ... flyway*clean|liquibase:dropall"),
        Use("liquibase ... drop-all|dropall"), Use("dbmate|migrate ... drop"), Use("goose ... reset"),
        Use("dotnet ef database drop"), Use("dotnet ef database update 0"), Use("atlas schema clean"),
        Use("wp db reset|drop|clean"),
    ), unless_disposable=True),
)  # fmt: skip
