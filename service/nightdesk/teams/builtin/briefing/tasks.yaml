briefing:
  description: Write a briefing on {topic}.
  expected_output: One paragraph of short, plain sentences, each with one fact from the notes.
  agent: writer
  critic: critic
