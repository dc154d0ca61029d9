"""Write exports for other programs. The HTML report reuses the code that filters private data and writes a folder."""
