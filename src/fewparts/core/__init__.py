"""What every other folder stands on: errors, input checks, threads and the compiler."""
