"""The commands behind the figures in docs/. Run them from the root: python -m benchmarks.NAME"""
