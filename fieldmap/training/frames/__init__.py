"""The detector of sampling frames, trained on frames drawn into real canopies."""
