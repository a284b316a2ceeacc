"""Rules for communication."""
