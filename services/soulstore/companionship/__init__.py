"""What the bot does for its owner unasked: curiosity, milestones and speaking first."""
