"""The asyncio edge: capture, MQTT, recording and the service."""
