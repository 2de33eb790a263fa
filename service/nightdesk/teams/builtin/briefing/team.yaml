process: sequential
max_turns: 4
