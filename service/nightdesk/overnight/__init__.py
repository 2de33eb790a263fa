"""Work that nobody waits for: schedules, batches, and telling people what came of them."""
