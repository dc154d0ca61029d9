"""Reading files. Compression, encoding and JSON layout are detected from the content, never from the file's name."""
