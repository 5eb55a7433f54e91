"""The blocking Python functions behind the commands. They also work inside a notebook's running loop."""
