"""What a tool call did: its reads, writes, commands and skills."""
