"""Write exports for other programs. The report also uses this package's privacy filter and output folder."""
