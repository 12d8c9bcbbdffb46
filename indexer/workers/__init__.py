"""Work on files, in other processes, so that a file which crashes a decoder stops nothing else."""
