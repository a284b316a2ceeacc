"""What the user can ask for: the menus, the palette and the commands behind them."""
