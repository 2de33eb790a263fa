"""A private research agent that ties every sentence to a stored quote."""

import nightdesk_memory  # noqa: F401  (turns off third parties' telemetry before they load)

__version__ = "0.1.0"
