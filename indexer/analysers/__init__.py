"""What is found in a photo, each kind by one analyser. `table.py` lists them."""
