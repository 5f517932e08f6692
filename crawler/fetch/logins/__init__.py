"""Logins: what `LOGINS` says, the login form, and keeping a session alive."""
