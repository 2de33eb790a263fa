"""Reports: from a brief to topics, from each topic to statements, and from those to one text."""
