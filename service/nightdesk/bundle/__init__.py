"""The archive that installs nightdesk on a machine without a network."""
