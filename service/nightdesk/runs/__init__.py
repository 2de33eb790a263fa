"""Durable runs: their records, their events and the workflow that carries them out."""
