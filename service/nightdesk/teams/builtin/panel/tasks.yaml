discussion:
  description: Discuss {topic}.
  expected_output: One or two short sentences that give a fact from the notes which nobody has said yet.
