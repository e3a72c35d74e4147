"""The counts that board features keep up to date as marks are played."""
