"""Running every night: health, traps and disk use."""

#: Seconds that a host may go without a good fetch, while pages of it are due, before `status` calls it
#: stale: 3 days, so that one missed night raises no alarm.
STATUS_STALE_AFTER = 259_200
