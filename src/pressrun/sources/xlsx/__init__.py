"""Excel workbooks, streamed, with each cell as the sheet shows it."""
