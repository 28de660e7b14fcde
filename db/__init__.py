"""The store: schema, migrations, named queries and the embedded server."""
