"""What the services say to each other. `shared.streams` says who may say what to whom."""
