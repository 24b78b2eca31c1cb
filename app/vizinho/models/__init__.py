"""What travels over HTTP, as pydantic models that the server and the client share."""
