"""MCP. ladder is the only client of a real server, and serves every tool to a CLI itself.

The SDK takes most of a second to import, so it waits for a trial that has a tool.
"""
