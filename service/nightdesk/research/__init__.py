"""Gather evidence, read an answer out of it, check every sentence, and write reports."""
