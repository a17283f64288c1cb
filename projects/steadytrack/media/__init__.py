"""Video and pictures: reading, writing, resizing and drawing."""
