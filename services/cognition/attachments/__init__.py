"""Makes what people send readable for the model."""
