"""Results go to standard output, and progress to standard error. Neither reads markup in a source's text."""

from rich.console import Console

output = Console(markup=False, highlight=False, emoji=False)
progress = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
