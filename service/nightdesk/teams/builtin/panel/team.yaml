process: discussion
max_turns: 6
