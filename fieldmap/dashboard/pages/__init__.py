"""One module for each page. Each answers one person's question, in a function `show(farm)`."""
