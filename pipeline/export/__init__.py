"""Write exports for other programs. The HTML report also uses this package's privacy filter and folder writer."""
