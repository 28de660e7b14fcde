"""Labels, from the pools that collect them to what users see."""
