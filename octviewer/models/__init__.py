"""Networks, inference, training and evaluation. Only this layer imports torch."""
