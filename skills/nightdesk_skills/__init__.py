"""What nightdesk can do: the home of skill folders and their sandbox."""
