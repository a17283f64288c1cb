"""Making footage dark, and making dark footage fit for a detector."""
