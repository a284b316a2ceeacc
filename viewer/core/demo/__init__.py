"""Synthetic inputs, written in the real tools' formats so that the ordinary readers open them."""
