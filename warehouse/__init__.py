"""The archive, migrations, bulk loading, SQL models and publishing. No HTTP."""
