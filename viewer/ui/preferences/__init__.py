"""What the user chooses once: the theme, the language and the other settings."""
