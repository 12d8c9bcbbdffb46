"""Scripts that measure speed and quality. Each runs as `python -m benchmarks.NAME --data DIR`."""
