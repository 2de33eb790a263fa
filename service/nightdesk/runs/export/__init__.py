"""A run as a document: one outline, and a writer for each format."""
