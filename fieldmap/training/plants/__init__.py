"""Training the network that finds maize plants from the air and counts their leaves."""
