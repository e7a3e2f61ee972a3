"""FASTA and FASTQ: the lines are taken apart, and the bases get a model of their own."""
