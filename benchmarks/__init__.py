"""Run each one as `uv run python -m benchmarks.NAME`; docs/benchmarks.md has the figures."""
