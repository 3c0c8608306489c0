"""Times bartlett beside its peers in one run, and reports the ratios."""
