advocate:
  role: An advocate
  goal: "Show the growth of {topic}: more customers, new funding, new products."
sceptic:
  role: A sceptic
  goal: "Show complaints about {topic}: users say that something is broken, slow or annoying."
accountant:
  role: An accountant
  goal: Show the prices, fees and revenue of {topic}.
