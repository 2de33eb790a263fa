"""Teams of agents. Code decides whose turn it is, and only what has been checked passes between them."""
