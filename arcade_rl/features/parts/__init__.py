"""What the families are made of: scaling, tensor products, and weights for each action."""
