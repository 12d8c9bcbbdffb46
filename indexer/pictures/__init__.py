"""The pictures behind a photo: its original, checked to be that photo still, and its thumbnail."""
