"""Every table, declared once for the window, the pages, the exports, SQL and the API."""
