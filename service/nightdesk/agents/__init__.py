"""Tasks: the loop, its tools, the code that it writes, and the skills that it saves."""
