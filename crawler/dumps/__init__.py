"""What `readdb`, `readlinkdb` and `readseg` show: Nutch's text forms, JSON lines and CSV."""
