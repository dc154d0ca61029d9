"""The one way in for files: compression, encodings and JSON layouts, all told by content."""
