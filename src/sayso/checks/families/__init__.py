"""The check types. A new one is a `Check` subclass and a row here; loading, the schema and the engine follow."""

from sayso.checks.families import command, fields, files, http, images, junit, pdf, queries, schema, tables
from sayso.checks.families.base import Check

CHECK_TYPES: dict[str, type[Check]] = {
    str(shape.__struct_config__.tag): shape
    for shape in (
        http.HttpStatus,
        fields.HttpJsonField,
        http.HttpBodyContains,
        http.HttpHeader,
        command.CommandExit,
        files.FileExists,
        files.FileSha256,
        files.FileContent,
        files.DirManifest,
        fields.JsonField,
        tables.CsvStats,
        images.ImageSize,
        pdf.PdfPages,
        pdf.PdfPageSize,
        pdf.PdfTextContains,
        queries.SqliteQuery,
        queries.PostgresQuery,
        schema.SchemaMatches,
        junit.JunitReport,
    )
}
