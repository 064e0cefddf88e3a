"""The socket and the agents' tool server, and how a request reaches its handler."""
