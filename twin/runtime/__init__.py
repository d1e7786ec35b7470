"""What every layer uses: errors, random draws, compilation, files, caches and processes."""
