"""The live server, and the sources and senders of `lipwright live`."""
