"""What a library learns from its own photos and from what people say of them."""
