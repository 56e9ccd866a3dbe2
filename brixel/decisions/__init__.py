"""From the values of single fruit to rankings of genotypes and verdicts on lots."""
