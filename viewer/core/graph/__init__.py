"""What the graph pane shows: small diagrams cut from a large graph, and their layout."""
