"""The threads that keep work off the event loop."""
