"""The one reader behind every CSV, as profilers write them and as spreadsheets save them again."""
