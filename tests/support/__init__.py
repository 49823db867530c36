"""Real parts for tests: brokers, a virtual microphone and a running service."""
