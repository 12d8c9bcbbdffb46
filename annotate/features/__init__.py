"""Local descriptors and the visual words made from them."""
