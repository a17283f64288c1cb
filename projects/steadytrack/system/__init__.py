"""What any layer may need of the machine: files, threads, signals and progress bars."""
