"""What the commands that write pairs or wordings share."""
