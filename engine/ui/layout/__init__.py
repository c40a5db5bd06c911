"""Where each element is: trees of nodes, their sizes and places, and those that follow entities."""
