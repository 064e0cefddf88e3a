"""Every operation of the hub, declared once as a typed request and result; the wire; and the client."""
