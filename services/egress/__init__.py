"""The way out to the model: adds the key, counts the cost and refuses past the cap."""
