"""The archive, known state, bulk loading, the SQL models, the feed and releases. No HTTP."""
