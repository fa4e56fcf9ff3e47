"""Who speaks, and when: the supervisor graph, the character subgraph and the chat commands."""
