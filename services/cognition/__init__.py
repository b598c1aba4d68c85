"""Answers turns: routing, context and the tool loop. It holds no key and no authority."""
