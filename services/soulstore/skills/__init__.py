"""Skills in the agentskills.io format: a SKILL.md, and the files that go with it."""
