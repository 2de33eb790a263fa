"""Benchmarks of the real service, beside plain RAG and a peer. See docs/benchmarks.md."""
